//! A table of text, for a terminal, Markdown or a page.

use serde::Serialize;

use super::sanitize_text;

#[derive(Serialize)]
pub struct Table {
    pub title: String,
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(title: String, header: &[&str], rows: Vec<Vec<String>>) -> Self {
        Self { title, header: header.iter().map(|&name| name.to_owned()).collect(), rows }
    }

    /// The cells are padded, so that the table is also readable in a terminal.
    pub fn to_markdown(&self) -> String {
        let mut rows = self.pad_cells(escape_markdown);
        rows.insert(1, rows[0].iter().map(|cell| "-".repeat(cell.chars().count())).collect());
        let lines: String = rows.iter().map(|row| format!("| {} |\n", row.join(" | "))).collect();
        format!("\n## {}\n\n{lines}", escape_markdown(&self.title))
    }

    pub fn to_plain_text(&self) -> String {
        let lines: String = self
            .pad_cells(sanitize_text)
            .iter()
            .map(|row| format!("  {}\n", row.join("   ").trim_end()))
            .collect();
        format!("{}\n{lines}", sanitize_text(&self.title))
    }

    fn pad_cells(&self, escape: fn(&str) -> String) -> Vec<Vec<String>> {
        let mut rows: Vec<Vec<String>> = [&self.header]
            .into_iter()
            .chain(&self.rows)
            .map(|row| row.iter().map(|cell| escape(cell)).collect())
            .collect();
        for column in 0..self.header.len() {
            let width = rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
            rows.iter_mut().for_each(|row| row[column] = format!("{:width$}", row[column]));
        }
        rows
    }
}

/// Prevents a user-defined `name` from being parsed as Markdown or HTML.
fn escape_markdown(name: &str) -> String {
    let escape = |character: char| match character {
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '&' | '#' => format!("\\{character}"),
        _ => character.to_string(),
    };
    sanitize_text(name).chars().map(escape).collect()
}
