//! The state diagram as SVG: a column of states, with a row under each state for every outgoing transition.

use serde::Serialize;
use serde_json::json;

use crate::common::Result;
use crate::common::numbers::format_percent;
use crate::report::explain::{Explanation, wrap_formula};
use crate::report::plot::get_state_color;
use crate::report::templates;

const MAX_STATES: usize = 24;
const MAX_TRANSITIONS: usize = 8;
const MAX_LINE_LENGTH: usize = 76;
/// The maximum number of lines per state on the report page, which also lists the formulas below the diagram.
const MAX_PAGE_LINES: usize = 12;

const LINE_HEIGHT: usize = 18;
const TRANSITION_HEIGHT: usize = 24;
const LANE_WIDTH: usize = 12;
const CHARACTER_WIDTH: f32 = 7.3;

#[derive(Serialize)]
struct StateCard {
    index: usize,
    colour: String,
    top: usize,
    height: usize,
    title: String,
    share: String,
    lines: Vec<String>,
    ways: Vec<TransitionRow>,
}

#[derive(Serialize)]
struct TransitionRow {
    y: usize,
    text: String,
    /// The y coordinate at which the arrow meets the side of the target state, and the offset of the arrow's lane. It
    /// is `None` if the target is the next state in the column.
    detour: Option<[usize; 2]>,
    is_drawn: bool,
}

/// If `shows_control_laws` is false, a state's formulas are shown only if its behaviour has no description.
pub fn generate_svg(explanation: &Explanation, shows_control_laws: bool) -> Result<String> {
    let (states, mut top) = (&explanation.states[..explanation.states.len().min(MAX_STATES)], 34);
    let mut cards: Vec<StateCard> = Vec::new();
    for state in states {
        let control_laws = state.laws.iter().filter(|_| shows_control_laws || state.behaviour.is_none());
        let description_lines = state
            .behaviour
            .iter()
            .flat_map(|sentence| wrap_text(sentence, if shows_control_laws { MAX_LINE_LENGTH } else { 48 }));
        let mut lines: Vec<String> = description_lines
            .chain(control_laws.flat_map(|law| wrap_formula(law, MAX_LINE_LENGTH)))
            .collect();
        if !shows_control_laws && lines.len() > MAX_PAGE_LINES {
            lines.splice(MAX_PAGE_LINES.., ["…".to_owned()]);
        }
        let (height, transition_count) =
            (36 + LINE_HEIGHT * lines.len(), state.ways.len().min(MAX_TRANSITIONS));
        let share = state.share.map(|share| format_percent(share, 0)).unwrap_or_default();
        let (title, color) = (truncate_text(&state.label), get_state_color(state.index));
        cards.push(StateCard {
            index: state.index,
            colour: color,
            top,
            height,
            title,
            share,
            lines,
            ways: Vec::new(),
        });
        top += height + TRANSITION_HEIGHT * transition_count + 20;
    }
    let mut lane_count = 0;
    for (card_index, state) in states.iter().enumerate() {
        for (row_index, transition) in state.ways.iter().take(MAX_TRANSITIONS).enumerate() {
            let (target_index, card) = (explanation.find_display_index(transition.to), &cards[card_index]);
            let is_detour = target_index != card_index + 1 && target_index < cards.len();
            lane_count += usize::from(is_detour);
            let suffix = if row_index + 1 == MAX_TRANSITIONS && state.ways.len() > MAX_TRANSITIONS {
                ", and more"
            } else {
                ""
            };
            let target = if target_index == card_index + 1 {
                String::new()
            } else {
                format!("to {} ", explanation.get_label(transition.to))
            };
            let row = TransitionRow {
                y: card.top + card.height + TRANSITION_HEIGHT * row_index + 18,
                text: truncate_text(&format!("{target}when {}", transition.when)) + suffix,
                detour: is_detour.then(|| {
                    [
                        cards[target_index].top + 10 + 7 * (lane_count % 4),
                        LANE_WIDTH * (1 + (lane_count - 1) % 12),
                    ]
                }),
                is_drawn: target_index < cards.len(),
            };
            cards[card_index].ways.push(row);
        }
    }
    let texts = cards
        .iter()
        .flat_map(|card| card.lines.iter().chain(card.ways.iter().map(|transition| &transition.text)));
    let text_lengths = texts
        .map(|text| text.chars().count())
        .chain(cards.iter().map(|card| card.title.chars().count() * 5 / 4 + 6));
    let (left, width) = (
        8 + LANE_WIDTH * lane_count.min(12),
        44.0 + CHARACTER_WIDTH * text_lengths.max().unwrap_or(0).max(24) as f32,
    );
    let (has_start, omitted_count) = (states[0].is_start, explanation.states.len() - states.len());
    let context = json!({
        "cards": cards, "left": left, "width": width.ceil(), "height": top, "line": LINE_HEIGHT,
        "has_start": has_start, "left_out": omitted_count,
    });
    templates::render_template("diagram.svg", &context)
}

fn truncate_text(text: &str) -> String {
    match text.char_indices().nth(MAX_LINE_LENGTH) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

fn wrap_text(text: &str, max_length: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.replace('`', "").split(' ') {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < max_length => *line += &format!(" {word}"),
            _ => lines.push(word.to_owned()),
        }
    }
    lines
}
