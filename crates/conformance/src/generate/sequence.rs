//! A random configuration of `terraform_data` in a root and a called module, and random edits to it.

use std::fmt::Write;

use fastrand::Rng;

const ROOT_BLOCKS: usize = 6;
const CHILD_BLOCKS: usize = 3;
/// Root blocks before this one feed the module, and the others may read it.
const CALL_AT: usize = 3;

pub struct World {
    root: Vec<Block>,
    child: Vec<Block>,
    call: Repetition,
}

#[derive(Clone, Copy)]
enum Repetition {
    Single,
    Count(u8),
    /// A bit for each key.
    ForEach(u8),
    Enabled(bool),
}

#[derive(Clone, Copy, PartialEq)]
enum Link {
    Input,
    Trigger,
    DependsOn,
    ReplacedBy,
}

#[derive(Clone)]
struct Block {
    exists: bool,
    /// Counts renamings, which come with `moved` blocks.
    generation: u32,
    repetition: Repetition,
    input: u32,
    trigger: u32,
    links: Vec<(usize, Link)>,
    creates_first: bool,
    ignores_input: bool,
    is_sensitive: bool,
    fails: bool,
    is_forgotten: bool,
}

impl Repetition {
    fn new(random: &mut Rng) -> Self {
        match random.u8(..9) {
            0 | 1 => Self::Count(random.u8(..4)),
            2 | 3 => Self::ForEach(random.u8(..8)),
            4 => Self::Enabled(random.u8(..3) > 0),
            _ => Self::Single,
        }
    }

    fn is_empty(self) -> bool {
        matches!(self, Self::Count(0) | Self::ForEach(0) | Self::Enabled(false))
    }

    /// The line for the block, and the one for its `lifecycle`.
    fn lines(self) -> (String, String) {
        let keys = |bits: u8| {
            ["a", "b", "c"]
                .iter()
                .enumerate()
                .filter(|(at, _)| bits >> at & 1 == 1)
                .map(|(_, key)| *key)
                .collect::<Vec<_>>()
        };
        match self {
            Self::Single => Default::default(),
            Self::Count(count) => (format!("count = {count}"), String::new()),
            Self::ForEach(bits) => (format!("for_each = toset({:?})", keys(bits)), String::new()),
            Self::Enabled(enabled) => (String::new(), format!("enabled = {enabled}")),
        }
    }

    /// The attribute of every instance of `name`.
    fn read(self, name: &str, attribute: &str) -> String {
        match self {
            Self::Single => format!("{name}.{attribute}"),
            Self::Count(2..) => format!("{name}[1].{attribute}"),
            Self::Count(_) | Self::Enabled(_) => format!("{name}[*].{attribute}"),
            Self::ForEach(_) => format!("[for it in {name} : it.{attribute}]"),
        }
    }
}

impl Block {
    fn new(at: usize, random: &mut Rng) -> Self {
        Self {
            exists: random.u8(..6) > 0,
            generation: 0,
            repetition: Repetition::new(random),
            input: 0,
            trigger: 0,
            links: Self::links(at, random),
            creates_first: random.u8(..5) == 0,
            ignores_input: random.u8(..10) == 0,
            is_sensitive: false,
            fails: false,
            is_forgotten: false,
        }
    }

    fn links(at: usize, random: &mut Rng) -> Vec<(usize, Link)> {
        let kinds = [Link::Input, Link::Input, Link::Trigger, Link::DependsOn, Link::ReplacedBy];
        (0..at).filter_map(|other| Some((other, *kinds.get(random.usize(..kinds.len() * 3))?))).collect()
    }

    fn edit(&mut self, at: usize, random: &mut Rng) {
        self.fails = false;
        for _ in 0..2 {
            match random.u8(..24) {
                0..3 => self.input += 1,
                3..6 => self.trigger += 1,
                6 | 7 => (self.exists, self.is_forgotten) = (!self.exists, random.u8(..4) == 0),
                8 | 9 => self.repetition = Repetition::new(random),
                10 | 11 => self.links = Self::links(at, random),
                12 => self.creates_first = !self.creates_first,
                13 => self.generation += 1,
                // An ignored secret stays sensitive in windlass, and not in OpenTofu.
                14 if !self.ignores_input => self.is_sensitive = !self.is_sensitive,
                15 => self.fails = random.bool(),
                _ => {}
            }
        }
    }

    fn name(&self, at: usize) -> String {
        format!("terraform_data.r{at}_{}", self.generation)
    }
}

/// `outside` gives what the block at an index may read from beyond its module.
fn module(blocks: &[Block], outside: impl Fn(usize) -> Option<String>) -> String {
    let mut text = String::new();
    for (at, block) in blocks.iter().enumerate() {
        for old in 0..block.generation {
            let _ = writeln!(
                text,
                "moved {{\n  from = terraform_data.r{at}_{old}\n  to = terraform_data.r{at}_{}\n}}",
                old + 1
            );
        }
        if !block.exists {
            if block.is_forgotten && block.generation == 0 {
                let _ = writeln!(
                    text,
                    "removed {{\n  from = {}\n  lifecycle {{ destroy = false }}\n}}",
                    block.name(at)
                );
            }
            continue;
        }
        let linked = |kind, attribute: Option<&str>| {
            let others = block.links.iter().filter(|(other, link)| *link == kind && blocks[*other].exists);
            let others =
                others.filter(|(other, _)| kind != Link::ReplacedBy || !blocks[*other].repetition.is_empty());
            let read = |(other, _): &(usize, Link)| {
                let name = blocks[*other].name(*other);
                attribute.map_or(name.clone(), |attribute| blocks[*other].repetition.read(&name, attribute))
            };
            others.map(|link| read(link) + ", ").collect::<String>()
        };
        let ((repetition, enabled), Block { generation, input, trigger, creates_first, .. }) =
            (block.repetition.lines(), block);
        let input = if block.is_sensitive { format!("sensitive({input})") } else { input.to_string() };
        let lines = [
            format!("resource \"terraform_data\" \"r{at}_{generation}\" {{"),
            repetition,
            format!(
                "input = [{input}, {}{}]",
                linked(Link::Input, Some("output")),
                outside(at).unwrap_or_default()
            ),
            format!("triggers_replace = [{trigger}, {}]", linked(Link::Trigger, Some("id"))),
            format!("depends_on = [{}]", linked(Link::DependsOn, None)),
            if block.fails { "provisioner \"local-exec\" { command = \"exit 1\" }" } else { "" }.into(),
            "lifecycle {".into(),
            enabled,
            if *creates_first { "create_before_destroy = true" } else { "" }.into(),
            if block.ignores_input { "ignore_changes = [input]" } else { "" }.into(),
            format!("replace_triggered_by = [{}]", linked(Link::ReplacedBy, None)),
            "}\n}\n".into(),
        ];
        text += &lines.into_iter().filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
    }
    text
}

/// An expression for the ids of the last of the blocks that exists.
fn last_ids(blocks: &[Block]) -> String {
    let last = blocks.iter().enumerate().rfind(|(_, block)| block.exists);
    last.map_or("0".into(), |(at, block)| block.repetition.read(&block.name(at), "id"))
}

impl World {
    pub fn new(random: &mut Rng) -> Self {
        let mut blocks = |count| (0..count).map(|at| Block::new(at, random)).collect();
        Self { root: blocks(ROOT_BLOCKS), child: blocks(CHILD_BLOCKS), call: Repetition::new(random) }
    }

    pub fn edit(&mut self, random: &mut Rng) {
        for blocks in [&mut self.root, &mut self.child] {
            blocks.iter_mut().enumerate().for_each(|(at, block)| block.edit(at, random));
        }
        if random.u8(..4) == 0 {
            self.call = Repetition::new(random);
        }
    }

    pub fn files(&self, random: &mut Rng, with_arguments: bool) -> [(&'static str, String); 3] {
        let (repetition, enabled) = self.call.lines();
        let lifecycle = if enabled.is_empty() { enabled } else { format!("lifecycle {{ {enabled} }}") };
        let root = format!(
            "{}module \"m\" {{\nsource = \"./m\"\n{repetition}\ngiven = {}\n{lifecycle}\n}}\noutput \"ids\" {{ value = {} }}\n",
            module(&self.root, |at| (at == CALL_AT + 1).then(|| self.call.read("module.m", "ids"))),
            last_ids(&self.root[..CALL_AT]),
            last_ids(&self.root),
        );
        let child = format!(
            "variable \"given\" {{}}\n{}output \"ids\" {{ value = {} }}\n",
            module(&self.child, |at| (at == 1).then(|| "var.given".into())),
            last_ids(&self.child),
        );
        let at = random.usize(..ROOT_BLOCKS);
        let argument = match random.u8(..16) {
            _ if !with_arguments => String::new(),
            0 => format!("-target={}", self.root[at].name(at)),
            1 => format!("-exclude={}", self.root[at].name(at)),
            2 => format!("-replace={}", self.root[at].name(at)),
            3 => "-target=module.m".into(),
            4 => format!("-destroy\n-target={}", self.root[at].name(at)),
            5 => ["-refresh-only", "-refresh=false", "-destroy"][at % 3].into(),
            _ => String::new(),
        };
        [("main.tf", root), ("m/main.tf", child), ("args", argument)]
    }
}
