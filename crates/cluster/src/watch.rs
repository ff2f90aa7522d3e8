//! Following objects as they change.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use futures::stream::{self, BoxStream, StreamExt};
use http_body_util::BodyExt;
use kube::client::Body;
use serde::Deserialize;
use serde_json::Value;

use crate::api::seen;
use crate::object::{escape, text};
use crate::transport::{Call, JSON};
use crate::{Cluster, Error, Kind, Object, Selector};

/// The server ends each watch after this long, so one that is silent for longer has lost its connection.
const WATCH_SECONDS: u64 = 50;
const SILENCE_LIMIT: Duration = Duration::from_secs(WATCH_SECONDS + 10);
const PAUSE: Duration = Duration::from_millis(500);
const MAX_FAILURES_IN_A_ROW: u32 = 30;

#[derive(Debug)]
pub enum Change {
    /// Everything that is selected now; forget what came before.
    Listed(Vec<Object>),
    Written(Object),
    Deleted(Object),
}

#[derive(Deserialize)]
struct Event {
    #[serde(rename = "type")]
    what: String,
    object: Value,
}

struct Watch {
    cluster: Cluster,
    kind: Arc<Kind>,
    selector: Selector,
    /// Set if only this object is followed: reading it takes fewer rights than listing its kind.
    only: Option<Object>,
    /// Where to continue. Without it, the next step reads everything again.
    version: Option<String>,
    open: Option<Body>,
    lines: VecDeque<Vec<u8>>,
    partial_line: Vec<u8>,
    failures: u32,
}

impl Cluster {
    /// The selected objects and then their changes, across lost connections. The stream ends with an error.
    pub fn watch(&self, kind: Arc<Kind>, selector: Selector) -> BoxStream<'static, Result<Change, Error>> {
        Watch::new(self, kind, selector, None).into_stream()
    }

    /// The changes of one object after the version in its body, or the object and its changes if it has none.
    pub(crate) fn watch_one(&self, object: &Object) -> BoxStream<'static, Result<Change, Error>> {
        let address = object.with_body(Value::Null);
        let mut watch = Watch::new(self, object.kind.clone(), Selector::of_one(object), Some(address));
        watch.version = object.body["metadata"]["resourceVersion"].as_str().map(String::from);
        watch.into_stream()
    }
}

impl Watch {
    fn new(cluster: &Cluster, kind: Arc<Kind>, selector: Selector, only: Option<Object>) -> Self {
        let (cluster, lines, partial_line) = (cluster.clone(), VecDeque::new(), Vec::new());
        Self { cluster, kind, selector, only, version: None, open: None, lines, partial_line, failures: 0 }
    }

    fn into_stream(self) -> BoxStream<'static, Result<Change, Error>> {
        stream::try_unfold(self, |mut watch| async move {
            loop {
                match watch.step().await {
                    Ok(Some(change)) => {
                        watch.failures = 0;
                        return Ok(Some((change, watch)));
                    }
                    Ok(None) => {}
                    Err(error) if error.is_transient() && watch.failures < MAX_FAILURES_IN_A_ROW => {
                        watch.failures += 1;
                        watch.start_over();
                        tokio::time::sleep(PAUSE).await;
                    }
                    Err(error) => return Err(error),
                }
            }
        })
        .boxed()
    }

    async fn step(&mut self) -> Result<Option<Change>, Error> {
        if let Some(line) = self.lines.pop_front() {
            let change = self.interpret(&line);
            if change.is_none() {
                tokio::time::sleep(PAUSE).await;
            }
            return Ok(change);
        }
        match (&mut self.open, self.version.clone()) {
            (Some(body), _) => {
                match tokio::time::timeout(SILENCE_LIMIT, body.frame()).await {
                    Ok(Some(Ok(frame))) => self.split_lines(frame.data_ref().map_or(&[], |data| data)),
                    _ => {
                        self.start_over();
                        tokio::time::sleep(PAUSE).await;
                    }
                }
                Ok(None)
            }
            (None, Some(version)) => self.open_at(&version).await.map(|()| None),
            (None, None) => self.read_all().await.map(|objects| Some(Change::Listed(objects))),
        }
    }

    async fn read_all(&mut self) -> Result<Vec<Object>, Error> {
        let (objects, version) = match &self.only {
            // A watch from the empty version starts with the object as it is then. If it went in between,
            // nothing would say so; a version from a list has no such gap.
            Some(object) => match self.cluster.get(object).await? {
                None => (Vec::new(), String::new()),
                Some(found) => match self.cluster.list_as(JSON, &self.kind, &self.selector).await {
                    Err(error) if matches!(error.code(), Some(403..=405)) => (vec![found], String::new()),
                    listed => listed?,
                },
            },
            None => self.cluster.list_as(JSON, &self.kind, &self.selector).await?,
        };
        self.version = Some(version);
        Ok(objects)
    }

    async fn open_at(&mut self, version: &str) -> Result<(), Error> {
        let (selection, version) = (self.selector.path(&self.kind), escape(version));
        let path = format!("{selection}&watch=1&resourceVersion={version}&timeoutSeconds={WATCH_SECONDS}");
        match self.cluster.0.transport.stream(&Call::get(format!("watch {}", self.kind.plural), path)).await {
            Ok(body) => self.open = Some(body),
            // Helm waits by polling, so roles written for it may lack the right to watch. Then poll too.
            Err(error) if matches!(error.code(), Some(403..=405 | 410)) => {
                self.start_over();
                tokio::time::sleep(PAUSE).await;
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    fn split_lines(&mut self, data: &[u8]) {
        for piece in data.split_inclusive(|byte| *byte == b'\n') {
            self.partial_line.extend_from_slice(piece);
            if piece.ends_with(b"\n") {
                self.lines.push_back(std::mem::take(&mut self.partial_line));
            }
        }
    }

    fn interpret(&mut self, line: &[u8]) -> Option<Change> {
        let event = serde_json::from_slice::<Event>(line).ok().filter(|event| event.what != "ERROR");
        let Some(Event { what, object }) = event else {
            // Most often the version is too old to continue from.
            self.start_over();
            return None;
        };
        self.version = Some(text(&object["metadata"]["resourceVersion"]).to_owned());
        let object = seen(&self.kind, object);
        Some(if what == "DELETED" { Change::Deleted(object) } else { Change::Written(object) })
    }

    fn start_over(&mut self) {
        (self.version, self.open) = (None, None);
        self.lines.clear();
        self.partial_line.clear();
    }
}
