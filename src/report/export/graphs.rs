//! State diagrams in the languages of Graphviz and Mermaid. User-defined names appear only in labels.

use crate::report::explain::Explanation;
use crate::report::sanitize_text;

pub fn generate_dot(explanation: &Explanation) -> String {
    let escape =
        |text: &str| sanitize_text(text).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    let mut text =
        "digraph controller {\n  node [shape=box, style=rounded];\n  start [shape=point];\n".to_owned();
    for state in &explanation.states {
        let (id, control_laws) =
            (state.index, state.laws.iter().map(|law| escape(law) + "\\l").collect::<String>());
        text += &format!("  s{id} [label=\"{}\\n{control_laws}\"];\n", escape(&state.label));
        text.extend(state.is_start.then(|| format!("  start -> s{id};\n")));
        text.extend(state.ways.iter().map(|transition| {
            format!("  s{id} -> s{} [label=\" {}\"];\n", transition.to, escape(&transition.when))
        }));
    }
    text + "}\n"
}

pub fn generate_mermaid(explanation: &Explanation) -> String {
    let escape = |text: &str| -> String {
        let is_plain = |character: char| character.is_alphanumeric() || " .,+-=()_".contains(character);
        let escape_character = |character: char| {
            if is_plain(character) { character.to_string() } else { format!("#{};", u32::from(character)) }
        };
        sanitize_text(text).chars().map(escape_character).collect()
    };
    let mut text = "flowchart TD\n  start((start))\n".to_owned();
    for state in &explanation.states {
        let (id, control_laws) =
            (state.index, state.laws.iter().map(|law| format!("<br>{}", escape(law))).collect::<String>());
        text += &format!("  s{id}(\"<b>{}</b>{control_laws}\")\n", escape(&state.label));
        text.extend(state.is_start.then(|| format!("  start --> s{id}\n")));
        text.extend(
            state.ways.iter().map(|transition| {
                format!("  s{id} -->|\"{}\"| s{}\n", escape(&transition.when), transition.to)
            }),
        );
    }
    text
}
