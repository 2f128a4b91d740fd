//! The CSV file of `evaluate --trace`.

use std::io::{self, Write};
use std::path::Path;

use crate::common::Result;
use crate::common::files::map_write_error;
use crate::controller::Controller;
use crate::episode::{Outcome, Setup};
use crate::evaluate::{Evaluator, Job, LocalEvaluator, ProgressCallback, Series};

/// Writes traces as CSV, a row for each step.
pub struct TraceWriter<W: Write> {
    csv: csv::Writer<W>,
    setup: Setup,
    state_names: Vec<String>,
    /// The number of values per step in a trace: the state, the pose, the inputs and the outputs.
    row_length: usize,
    /// The episode and the step of the last row.
    last_row: Option<(u64, u32)>,
}

impl<W: Write> TraceWriter<W> {
    pub fn new(writer: W, setup: &Setup, controller: &Controller) -> io::Result<Self> {
        let interface = setup.interface();
        let mut columns = vec!["episode", "step", "state"];
        let pose_names = setup.environment().list_pose_names();
        columns.extend(pose_names.iter().map(String::as_str));
        columns.extend(interface.inputs.iter().map(AsRef::<str>::as_ref));
        columns.extend(interface.outputs.iter().map(String::as_str));
        let mut csv = csv::WriterBuilder::new().has_headers(false).from_writer(writer);
        csv.write_record(&columns)?;
        let state_names =
            controller.list_state_names().into_iter().map(super::escape_for_spreadsheet).collect();
        Ok(Self { csv, setup: setup.clone(), state_names, row_length: columns.len() - 2, last_row: None })
    }

    /// `values` are the next steps of `episode`, in the layout of [`Outcome::trace`].
    pub fn write_steps(&mut self, episode: u64, values: &[f32]) -> io::Result<()> {
        let offset = self.setup.environment().get_frame_offset(episode);
        for row in values.chunks(self.row_length) {
            let step = self.last_row.filter(|&(last, _)| last == episode).map_or(1, |(_, step)| step + 1);
            let state = &self.state_names[row[0] as usize];
            if offset == [0.0; 2] {
                self.csv.serialize((episode, step, state, &row[1..]))?;
            } else {
                let position = [0, 1].map(|axis| f64::from(row[1 + axis]) + offset[axis]);
                self.csv.serialize((episode, step, state, position, &row[3..]))?;
            }
            self.last_row = Some((episode, step));
        }
        Ok(())
    }
}

/// Writes each step of one controller's episodes as it is simulated, so that memory use stays constant.
pub struct TracingEvaluator<'a> {
    evaluator: &'a LocalEvaluator,
    writer: TraceWriter<&'a mut dyn Write>,
    path: &'a Path,
}

impl<'a> TracingEvaluator<'a> {
    /// `path` names `output` in errors.
    pub fn new(
        evaluator: &'a LocalEvaluator,
        output: &'a mut dyn Write,
        path: &'a Path,
        setup: &Setup,
        controller: &Controller,
    ) -> Result<Self> {
        let writer = TraceWriter::new(output, setup, controller).map_err(map_write_error(path))?;
        Ok(Self { evaluator, writer, path })
    }
}

impl Evaluator for TracingEvaluator<'_> {
    fn evaluate(
        &mut self,
        series: Series,
        jobs: &[Job],
        progress: ProgressCallback,
    ) -> Result<Vec<Vec<Outcome>>> {
        let to_write_error = map_write_error(self.path);
        let mut write_steps =
            |episode, values: &[f32]| self.writer.write_steps(episode, values).map_err(&to_write_error);
        let stream_job = |job| self.evaluator.stream_traces(series, job, progress, &mut write_steps);
        let outcomes = jobs.iter().map(stream_job).collect::<Result<_>>()?;
        self.writer.csv.flush().map_err(to_write_error).map(|()| outcomes)
    }
}
