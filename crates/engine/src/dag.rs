//! Things that wait for each other: finding cycles, and running them as they become ready.

use std::collections::VecDeque;
use std::task::Poll;

use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};

#[derive(Clone, Default)]
pub struct Dag {
    waits: Vec<Vec<usize>>,
}

impl Dag {
    /// That many nodes, and no edges.
    pub fn with_nodes(count: usize) -> Self {
        Self { waits: vec![Vec::new(); count] }
    }

    pub fn add(&mut self) -> usize {
        self.waits.push(Vec::new());
        self.waits.len() - 1
    }

    pub fn len(&self) -> usize {
        self.waits.len()
    }

    /// Makes `later` wait for `earlier`.
    pub fn wait(&mut self, later: usize, earlier: usize) {
        self.waits[later].push(earlier);
    }

    pub fn waits_of(&self, node: usize) -> &[usize] {
        &self.waits[node]
    }

    #[must_use]
    pub fn reversed(&self) -> Self {
        let mut reversed = Self::with_nodes(self.len());
        for (later, waits) in self.waits.iter().enumerate() {
            waits.iter().for_each(|earlier| reversed.wait(*earlier, later));
        }
        reversed
    }

    /// Marks `starts` and all they wait for, looking behind only the nodes that `through` allows.
    pub fn closure(
        &self,
        starts: impl IntoIterator<Item = usize>,
        through: impl Fn(usize) -> bool,
    ) -> Vec<bool> {
        let mut marked = vec![false; self.len()];
        let mut pending: Vec<_> = starts.into_iter().collect();
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut marked[node], true) && through(node) {
                pending.extend(&self.waits[node]);
            }
        }
        marked
    }

    /// Every node after those it waits for, or else the nodes of one cycle, each waiting for the next.
    pub fn sorted(&self) -> Result<Vec<usize>, Vec<usize>> {
        let mut progress = Progress::new(self);
        let mut order = Vec::with_capacity(self.len());
        while let Some(node) = progress.ready.pop_front() {
            progress.complete(node);
            order.push(node);
        }
        // Each node that is left waits for another that is left, so following them must loop.
        let is_left = |node: &usize| progress.waiting[*node] > 0;
        let (mut trail, mut visited_at) = (Vec::new(), vec![None; self.len()]);
        let mut next = (0..self.len()).find(is_left);
        while let Some(node) = next {
            if let Some(start) = visited_at[node].replace(trail.len()) {
                return Err(trail.split_off(start));
            }
            trail.push(node);
            next = self.waits[node].iter().copied().find(is_left);
        }
        Ok(order)
    }

    /// Runs each node once all that it waits for have succeeded. `start` gives `None` for a node
    /// that has nothing to do. Returns whether every node succeeded.
    pub async fn run<Work: Future<Output = bool>>(&self, start: impl Fn(usize) -> Option<Work>) -> bool {
        let (mut progress, mut running) = (Progress::new(self), FuturesUnordered::new());
        loop {
            let ended = match progress.ready.pop_front().map(|node| (node, start(node))) {
                Some((node, None)) => Some(node),
                Some((node, Some(work))) => {
                    begin(&mut running, work.map(move |it| it.then_some(node))).await.flatten()
                }
                None if running.is_empty() => return progress.completed == self.len(),
                None => running.next().await.flatten(),
            };
            ended.into_iter().for_each(|node| progress.complete(node));
        }
    }
}

/// Adds work, and gives the result of any that can end at once. Most does, and then its memory serves the next.
pub async fn begin<Work: Future>(running: &mut FuturesUnordered<Work>, work: Work) -> Option<Work::Output> {
    running.push(work);
    match futures::poll!(running.next()) {
        Poll::Ready(ended) => ended,
        Poll::Pending => None,
    }
}

struct Progress {
    dependants: Dag,
    waiting: Vec<usize>,
    ready: VecDeque<usize>,
    completed: usize,
}

impl Progress {
    fn new(dag: &Dag) -> Self {
        let waiting: Vec<_> = dag.waits.iter().map(Vec::len).collect();
        let ready = (0..dag.len()).filter(|node| waiting[*node] == 0).collect();
        Self { dependants: dag.reversed(), waiting, ready, completed: 0 }
    }

    fn complete(&mut self, node: usize) {
        self.completed += 1;
        for &later in self.dependants.waits_of(node) {
            self.waiting[later] -= 1;
            if self.waiting[later] == 0 {
                self.ready.push_back(later);
            }
        }
    }
}
