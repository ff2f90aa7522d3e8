//! Template values as YAML, in Helm's two dialects.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use windlass_template::{Error, Result, Value, limits};
use windlass_yaml::{Layout, MAX_DEPTH, Node, Version, emit, sort_keys};

/// Goes by way of JSON, and so gives nothing for a value that JSON cannot hold. Ends in a newline.
pub(super) fn to_yaml(value: &Value) -> Result<String> {
    write(value, Version::V2, Layout::V2)
}

/// Goes straight to go-yaml v3. Ends in a newline.
pub(super) fn to_yaml_pretty(value: &Value) -> Result<String> {
    write(value, Version::V3, Layout::V3_NARROW)
}

pub(super) fn without_last_newline(mut text: String) -> String {
    text.truncate(text.strip_suffix('\n').map_or(text.len(), str::len));
    text
}

fn write(value: &Value, version: Version, layout: Layout) -> Result<String> {
    let mut builder = Builder { version, bytes: 0, writable: true };
    let root = builder.node(value, 0)?;
    Ok(if builder.writable { emit(&root, layout) } else { String::new() })
}

struct Builder {
    version: Version,
    /// Roughly the memory taken so far.
    bytes: usize,
    writable: bool,
}

impl Builder {
    fn node(&mut self, value: &Value, depth: usize) -> Result<Node> {
        if depth > MAX_DEPTH {
            return Err(Error::new(format!(
                "the value is nested more than {MAX_DEPTH} deep; a dict may contain itself"
            )));
        }
        self.bytes += size_of::<Node>();
        limits::check_text(self.bytes)?;
        let by_json = self.version == Version::V2;
        Ok(match value {
            _ if value.is_nil() || (by_json && value.is_nil_like()) => Node::plain("null"),
            Value::Bool(value) => Node::plain(value.to_string()),
            Value::Int(value, kind) => Node::plain(kind.widen(*value).to_string()),
            Value::Float(value) if by_json => {
                self.writable &= value.is_finite();
                windlass_yaml::json::float_node(*value)
            }
            Value::Float(value) => Node::float(*value),
            Value::Str(text) => self.string(text),
            Value::Bytes(bytes) if by_json => self.string(STANDARD.encode(bytes).as_bytes()),
            Value::Map(map) => self
                .mapping(map.entries().iter().map(|(key, value)| (Key::new(key), value)).collect(), depth)?,
            Value::Object(object) => match object.json_text() {
                Some(time) if !by_json && object.type_name() == "time.Time" => Node::plain(time),
                Some(text) => Node::string(text),
                None if by_json => {
                    let fields = object.json_fields();
                    self.mapping(
                        fields.iter().map(|(name, value)| (Key::new(name.as_bytes()), value)).collect(),
                        depth,
                    )?
                }
                None => {
                    let fields = object.fields().iter();
                    let entries = fields.map(|field| {
                        Ok((Node::string(field.name.to_lowercase()), self.node(&field.value, depth + 1)?))
                    });
                    Node::mapping(entries.collect::<Result<_>>()?)
                }
            },
            _ => {
                let items = value.as_list();
                Node::sequence(
                    items
                        .iter()
                        .flat_map(|list| list.iter())
                        .map(|item| self.node(item, depth + 1))
                        .collect::<Result<_>>()?,
                )
            }
        })
    }

    fn mapping(&mut self, mut entries: Vec<(Key, &Value)>, depth: usize) -> Result<Node> {
        sort_keys(&mut entries, self.version);
        let entries = entries
            .into_iter()
            .map(|(key, value)| Ok((self.string(key.bytes), self.node(value, depth + 1)?)));
        Ok(Node::mapping(entries.collect::<Result<_>>()?))
    }

    fn string(&mut self, bytes: &[u8]) -> Node {
        self.bytes += bytes.len();
        // JSON leaves these unescaped, and YAML then folds them as line breaks or refuses them.
        let is_delicate = |character| matches!(character, '\x7f'..='\u{9f}' | '\u{fffe}' | '\u{ffff}');
        match str::from_utf8(bytes) {
            _ if self.version == Version::V3 => Node::bytes(bytes),
            Ok(text) if bytes.iter().all(|&byte| byte < 0x7f) || !text.contains(is_delicate) => {
                Node::string(text)
            }
            _ => {
                let mut quoted = String::new();
                windlass_go::json::write_bytes(&mut quoted, bytes, true);
                let reread = windlass_yaml::json::from_str(quoted);
                self.writable &= reread.is_ok();
                windlass_yaml::json::to_node(&reread.unwrap_or_default())
            }
        }
    }
}

struct Key<'a> {
    bytes: &'a [u8],
    text: std::borrow::Cow<'a, str>,
}

impl<'a> Key<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, text: String::from_utf8_lossy(bytes) }
    }
}

impl AsRef<str> for Key<'_> {
    fn as_ref(&self) -> &str {
        &self.text
    }
}
