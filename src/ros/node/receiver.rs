use futures::stream::LocalBoxStream;
use futures::{FutureExt, Stream, StreamExt};

/// The messages of a subscription, or the requests of a service. Drain it after every spin, because r2r
/// drops new items while 11 are queued.
pub struct Receiver<T>(LocalBoxStream<'static, T>);

impl<T: 'static> Receiver<T> {
    pub(super) fn new(stream: impl Stream<Item = T> + 'static) -> Self {
        Self(stream.boxed_local())
    }

    pub fn map<U: 'static>(self, convert: impl FnMut(T) -> U + 'static) -> Receiver<U> {
        Receiver::new(self.0.map(convert))
    }

    pub async fn receive(&mut self) -> T {
        self.0.next().await.expect("a stream lasts as long as its node")
    }

    pub fn try_receive(&mut self) -> Option<T> {
        self.0.next().now_or_never().flatten()
    }

    pub fn drain(&mut self) -> impl Iterator<Item = T> {
        std::iter::from_fn(|| self.try_receive())
    }
}
