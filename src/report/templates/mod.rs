//! The templates of the generated files. All except the C template escape their values as HTML.

use std::sync::LazyLock;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment};
use serde::Serialize;

use crate::common::numbers::format_percent;
use crate::common::{Error, Result};

macro_rules! files {
    ($($name:literal),+) => { [$(($name, include_str!($name))),+] };
}

static TEMPLATES: LazyLock<Environment> = LazyLock::new(|| {
    let mut templates = Environment::new();
    let syntax = SyntaxConfig::builder().trim_blocks(true).keep_trailing_newline(true).build();
    templates.set_syntax(syntax.expect("the default delimiters are valid"));
    templates.set_auto_escape_callback(
        |name| if name == "machine.c" { AutoEscape::None } else { AutoEscape::Html },
    );
    templates.add_filter("fixed", |value: Option<f64>, digits: usize| {
        value.map_or("?".to_owned(), |value| format!("{value:.digits$}"))
    });
    templates.add_filter("percent", format_percent);
    for (name, text) in files!(
        "diagram.svg",
        "machine.c",
        "page.html",
        "replay.js",
        "run.html",
        "study.html",
        "style.css",
        "weights.svg"
    ) {
        templates.add_template(name, text).expect("the built-in templates are valid");
    }
    templates
});

pub fn render_template(name: &str, context: &impl Serialize) -> Result<String> {
    let text = TEMPLATES.get_template(name).and_then(|template| template.render(Serde(context)));
    text.map_err(|cause| Error::Failed(format!("cannot write {name}: {cause:#}")))
}
