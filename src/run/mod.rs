//! The experiment file, the generation loop, the run directory and its checkpoints.

mod backup;
mod checkpoint;

mod controller_file;
mod directory;
mod experiment;
mod final_selection;
mod front;
mod generations;
mod overrides;
mod plan;
mod progress;
pub mod registry;
mod results;
mod score;
mod start_from;
mod stats;
mod stats_file;
mod stored;
pub mod study;

pub use controller_file::{BUILTIN_CONTROLLERS, ControllerFile, SetupOverrides};
pub use experiment::{BUILTIN_EXPERIMENTS, Experiment, SimulatorMode};
pub use front::{ParetoFront, ParetoSolution};
pub use generations::{FinishedRun, Run, RunObserver, Totals};
pub use overrides::Override;
pub use plan::Plan;
pub use progress::ProgressReporter;
pub use results::{REPORT_FILE, RESULT_FILE};
pub use score::{ControllerScorer, Score, derive_report_seed};
pub use start_from::StartComparison;
pub use stats::Stats;
pub use stored::StoredRun;
