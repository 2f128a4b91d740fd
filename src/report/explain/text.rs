use super::{Explanation, Performance, StateSummary, TransitionSummary};
use crate::common::numbers::{format_nonzero, format_percent};

/// In a terminal, a formula longer than this continues on the next line.
const MAX_FORMULA_LENGTH: usize = 100;

impl Explanation {
    pub fn format_headline(&self) -> String {
        let format_count =
            |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let (size, article) = (&self.size, if self.kind.starts_with(['a', 'i']) { "An" } else { "A" });
        format!(
            "{article} {} for `{}`, of size {}: {}, {} and {}.",
            self.kind,
            self.task,
            size.total,
            format_count(size.states, "state"),
            format_count(size.conditions, "condition"),
            format_count(size.weights, "weight"),
        )
    }

    pub fn to_text(&self) -> String {
        let mut lines = vec![self.format_headline()];
        lines.push(
            self.whole.map_or("Its task is external, so nothing was measured.".to_owned(), |performance| {
                format!("On {} builtin episodes: {}.", self.episodes, performance.to_text())
            }),
        );
        for state in &self.states {
            lines.extend([String::new(), state.format_title()]);
            let transitions = state
                .ways
                .iter()
                .map(|transition| format!("-> {} {}", self.get_label(transition.to), transition.to_text()));
            let memory = state.memory.iter().map(|memory| format!("Memory: {memory}."));
            let control_laws = state.laws.iter().flat_map(|law| wrap_formula(law, MAX_FORMULA_LENGTH));
            let description =
                state.describe_behavior().into_iter().chain(control_laws.map(|law| format!("  {law}")));
            lines.extend(
                description
                    .chain(transitions)
                    .chain(memory)
                    .chain(state.describe_ablation())
                    .map(|line| format!("  {line}")),
            );
        }
        let votes = self.planner.iter().flat_map(|vote| wrap_formula(vote, MAX_FORMULA_LENGTH)).collect();
        for (title, entries) in [("The planner's votes:", &votes), ("Flags:", &self.flags)] {
            lines.extend([String::new(), title.to_owned()].into_iter().filter(|_| !entries.is_empty()));
            lines.extend(entries.iter().map(|entry| format!("  {entry}")));
        }
        lines.join("\n")
    }
}

impl StateSummary {
    fn format_title(&self) -> String {
        let notes = [
            (self.label != self.name).then(|| crate::report::sanitize_text(&self.name)),
            self.is_start.then(|| match self.start_share {
                Some(share) if share < 1.0 => {
                    format!("the start of {} of the episodes", format_percent(share, 0))
                }
                _ => "the start".to_owned(),
            }),
        ];
        let notes: Vec<String> = notes.into_iter().flatten().collect();
        if notes.is_empty() { self.label.clone() } else { format!("{} ({})", self.label, notes.join(", ")) }
    }

    pub fn describe_behavior(&self) -> Option<String> {
        let (first, rest) = self.behaviour.as_ref()?.split_at(1);
        Some(format!("{}{rest}; {} of the time.", first.to_uppercase(), format_percent(self.share?, 0)))
    }

    pub fn describe_ablation(&self) -> Option<String> {
        Some(format!("Without it: {}. Alone: {}.", self.without?.to_text(), self.alone?.to_text()))
    }
}

impl TransitionSummary {
    pub fn to_text(&self) -> String {
        match self.times_per_episode {
            None => format!("when {}", self.when),
            Some(0.0) => format!("when {} (never fired)", self.when),
            Some(times) => format!("when {} ({} times an episode)", self.when, format_nonzero(times, 2)),
        }
    }
}

impl Performance {
    fn to_text(self) -> String {
        let success = self.success_rate.map(|rate| format!("success {}, ", format_percent(rate, 0)));
        format!("{}fitness {:.2}", success.unwrap_or_default(), self.fitness)
    }
}

/// Breaks `formula` between its terms, into lines of at most `max_length` characters where the terms allow.
pub fn wrap_formula(formula: &str, max_length: usize) -> Vec<String> {
    let is_operator = |index: &usize| [" + ", " - "].iter().any(|sign| formula[*index..].starts_with(sign));
    let ends = formula.match_indices(' ').map(|(index, _)| index).filter(is_operator).chain([formula.len()]);
    let (mut lines, mut start): (Vec<String>, _) = (Vec::new(), 0);
    for end in ends {
        let term = &formula[std::mem::replace(&mut start, end)..end];
        match lines.last_mut() {
            Some(line) if line.chars().count() + term.chars().count() <= max_length => *line += term,
            Some(_) => lines.push(format!("   {term}")),
            None => lines.push(term.to_owned()),
        }
    }
    lines
}
