//! Reads and writes the key `task`: a name, or a task that the file describes.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::list_tasks;
use crate::common::{Error, ErrorContext, Result, Source, check};
use crate::episode::Task;
use crate::external::ExternalTask;
use crate::mobile::task::{ComposedTask, MobileTask, Phototaxis};

/// An inline task has exactly one of these keys.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct InlineTask {
    /// A score that is composed from terms.
    #[serde(skip_serializing_if = "Option::is_none")]
    composed: Option<ComposedTask>,
    /// A task that your own evaluator nodes run.
    #[serde(skip_serializing_if = "Option::is_none")]
    external: Option<ExternalTask>,
}

fn to_source(task: &Task) -> Source<InlineTask> {
    let inline = InlineTask {
        composed: task.downcast().and_then(MobileTask::as_composed).cloned(),
        external: task.downcast().cloned(),
    };
    if inline == InlineTask::default() { Source::Named(task.name.to_owned()) } else { Source::Inline(inline) }
}

fn from_source(source: Source<InlineTask>) -> Result<Task> {
    match source {
        Source::Named(name) => {
            let mut tasks = list_tasks();
            let names: Vec<&str> = tasks.iter().map(|task| task.name).collect();
            Ok(tasks.swap_remove(check::find_index("task", &name, &names)?))
        }
        Source::Inline(InlineTask { composed: Some(task), external: None }) => {
            task.check().add_context("task: composed").map(|()| Task::new(MobileTask::Composed(task)))
        }
        Source::Inline(InlineTask { composed: None, external: Some(task) }) => {
            task.check().add_context("task: external").map(|()| Task::new(task))
        }
        Source::Inline(_) => Err(Error::input("a task needs either `composed` or `external`")),
    }
}

impl Default for Task {
    fn default() -> Self {
        Self::new(MobileTask::Named(&Phototaxis))
    }
}

impl PartialEq for Task {
    fn eq(&self, other: &Self) -> bool {
        to_source(self) == to_source(other)
    }
}

impl fmt::Debug for Task {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        to_source(self).fmt(formatter)
    }
}

impl Serialize for Task {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        to_source(self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Task {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        from_source(Source::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}

impl JsonSchema for Task {
    fn schema_name() -> Cow<'static, str> {
        "Task".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [{"enum": list_tasks()}, InlineTask::json_schema(generator)]})
    }
}
