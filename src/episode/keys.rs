use std::any::Any;
use std::sync::Arc;

/// The parsed keys of a file whose types only a domain knows, such as `worlds`. No two keys have the same type.
#[derive(Clone, Default)]
pub struct DomainKeys(Vec<(&'static str, Arc<dyn Any + Send + Sync>)>);

impl DomainKeys {
    #[must_use]
    pub fn with<T: Any + Send + Sync>(mut self, name: &'static str, value: Option<T>) -> Self {
        self.0.extend(value.map(|value| (name, Arc::new(value) as _)));
        self
    }

    /// Removes the key of the type `T`.
    pub fn take<T: Any + Clone + Send + Sync>(&mut self) -> Option<T> {
        let index = self.0.iter().position(|(_, value)| value.is::<T>())?;
        self.0.remove(index).1.downcast().ok().map(Arc::unwrap_or_clone)
    }

    /// Removes and returns the keys with these `names`.
    pub fn take_named(&mut self, names: &[&str]) -> Self {
        Self(self.0.extract_if(.., |(name, _)| names.contains(name)).collect())
    }

    pub(super) fn get_first_name(&self) -> Option<&'static str> {
        self.0.first().map(|(name, _)| *name)
    }
}
