//! Authors' text made fit for a page. The rules are odd in places because existing READMEs depend on them.

use std::ops::Range;

use crate::config::Settings;

/// Where on a page text goes.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// A header or footer.
    Passage,
    Paragraph,
    MarkdownCell,
    AsciiDocCell,
}

const FENCE: &str = "```";

pub fn fit(text: &str, place: Place, settings: &Settings) -> String {
    if text.is_empty() {
        return "n/a".to_owned();
    }
    let fit_piece = |piece: Piece| match piece.is_code {
        true => code_block(&piece, place, settings.html),
        false => running_text(piece.text, place, settings),
    };
    pieces(text, FENCE).map(fit_piece).collect()
}

struct Piece<'a> {
    text: &'a str,
    is_code: bool,
    /// Whether there is anything but white space in the piece before, and in the piece after.
    neighbours: [bool; 2],
}

/// Text and code by turns. Two delimiters with nothing between them count as one.
fn pieces<'a>(text: &'a str, delimiter: &str) -> impl Iterator<Item = Piece<'a>> {
    let parts: Vec<_> = text.split(delimiter).collect();
    let mut is_code = !text.starts_with(delimiter);
    (0..parts.len()).filter_map(move |at| {
        let has_text = |at: usize| parts.get(at).is_some_and(|part| !part.trim().is_empty());
        (!parts[at].is_empty()).then(|| {
            is_code = !is_code;
            Piece { text: parts[at], is_code, neighbours: [at > 0 && has_text(at - 1), has_text(at + 1)] }
        })
    })
}

fn code_block(piece: &Piece, place: Place, html: bool) -> String {
    let code = piece.text;
    let last_line = code.rsplit('\n').next().unwrap_or(code);
    match place {
        Place::Passage if last_line.trim().is_empty() => format!("{FENCE}{code}{FENCE}"),
        Place::Passage | Place::Paragraph => {
            format!("{FENCE}{}\n{FENCE}", code.strip_suffix('\n').unwrap_or(code))
        }
        Place::AsciiDocCell => format!("[source]\n----\n{}\n----", code.trim()),
        Place::MarkdownCell if html => {
            format!("<pre>{}</pre>", code.trim().replace('\n', "<br/>").replace('\r', ""))
        }
        Place::MarkdownCell => {
            let lines = code.trim().split('\n').filter(|line| !line.trim().is_empty());
            let code = lines.map(space_equals_signs).collect::<Vec<_>>().join(" ").replace('\r', "");
            let [before, after] = piece.neighbours.map(|has_text| if has_text { " " } else { "" });
            format!("{before}{FENCE}{code}{FENCE}{after}")
        }
    }
}

/// Undoes a line's indentation and alignment.
fn space_equals_signs(line: &str) -> String {
    let mut sides: Vec<_> = line.split('=').map(str::trim_ascii_start).collect();
    sides.iter_mut().rev().skip(1).for_each(|side| *side = side.trim_ascii_end());
    sides.join(" = ").trim_start().to_owned()
}

fn running_text(text: &str, place: Place, settings: &Settings) -> String {
    let mut text = text.to_owned();
    if matches!(place, Place::MarkdownCell | Place::AsciiDocCell) {
        text = outside_code(&text, |text| text.replace('|', "\\|"));
    }
    if settings.escape {
        text = outside_code(&text, |text| {
            text.split('\n').map(escape_underscores).collect::<Vec<_>>().join("\n")
        });
    }
    if place == Place::Paragraph {
        text = with_hard_breaks(&text);
    } else if place == Place::MarkdownCell {
        let line_break = if settings.html { "<br/>" } else { " " };
        text = with_hard_breaks(text.trim()).replace("  \n", line_break).replace('\n', line_break);
    }
    if settings.escape && text.contains('\\') { with_plain_urls(&text) } else { text }
}

fn outside_code(text: &str, change: impl Fn(&str) -> String) -> String {
    pieces(text, "`").map(|it| if it.is_code { format!("`{}`", it.text) } else { change(it.text) }).collect()
}

/// Leaves alone the underscores that look like a bullet, and the outermost pair that looks like emphasis.
fn escape_underscores(line: &str) -> String {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (at, _) in line.match_indices('_') {
        match runs.last_mut() {
            Some(run) if run.end == at => run.end += 1,
            _ => runs.push(at..at + 1),
        }
    }
    let is_space = |at: usize| line.as_bytes().get(at).map(u8::is_ascii_whitespace);
    let spaces_around = |run: &Range<usize>| (is_space(run.start.wrapping_sub(1)), is_space(run.end));
    let bullet = runs
        .first()
        .filter(|run| line[..run.start].trim_ascii().is_empty() && is_space(run.end) == Some(true));
    let opening = runs.iter().find(|run| spaces_around(run) == (Some(true), Some(false)));
    let closing = runs.iter().rfind(|run| spaces_around(run) == (Some(false), Some(true)));
    let emphasis = opening.zip(closing).filter(|(opening, closing)| {
        line.get(opening.end..closing.start).is_some_and(|inside| inside.chars().nth(1).is_some())
    });
    let kept = [bullet, emphasis.map(|pair| pair.0), emphasis.map(|pair| pair.1)];
    let mut out = String::with_capacity(line.len() + runs.len());
    let mut written = 0;
    for run in runs.iter().filter(|run| !kept.contains(&Some(run))) {
        out.push_str(&line[written..run.start]);
        out.extend(std::iter::repeat_n("\\_", run.len()));
        written = run.end;
    }
    out + &line[written..]
}

/// Ends a line with two spaces if a word starts the next.
fn with_hard_breaks(text: &str) -> String {
    let (mut out, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(at) = rest.find('\n') {
        let line = rest[..at].strip_suffix('\r').unwrap_or(&rest[..at]);
        let next = rest[at..].trim_ascii_start();
        let before_word = next.starts_with(|it: char| it.is_ascii_alphanumeric() || it == '_');
        out.extend([line, if before_word { "  " } else { "" }, &rest[line.len()..rest.len() - next.len()]]);
        rest = next;
    }
    (out + rest).replace("    \n", "  \n").replace("  \n\n", "\n\n").replace("\n  \n", "\n\n")
}

/// The schemes whose addresses keep their underscores unescaped, with what follows the colon.
const SCHEMES: [(&str, &str); 2] = [
    (
        "http https ftp sftp tftp file git ssh svn rsync ws wss ldap ldaps smb nfs dns imap pop telnet redis \
         rediss mongodb postgres postgresql jdbc slack aws content data dav example go imaps ipfs irc \
         jar mvn proxy resource rtmp rtsp service sip sips smtp snmp spiffe udp urn vnc vscode",
        "//",
    ),
    ("bitcoin cid file geo magnet mailto matrix mid sms tel xmpp", ""),
];

/// Takes the escapes back out of addresses.
fn with_plain_urls(text: &str) -> String {
    let (mut out, mut end) = (text.to_owned(), 0);
    for (colon, _) in text.match_indices(':') {
        let Some(before) = text.as_bytes().get(end..colon) else { continue };
        let scheme = SCHEMES.iter().filter(|(_, mark)| text[colon + 1..].starts_with(mark)).find_map(
            |(names, mark)| {
                let ends_text = |name: &&str| {
                    before[before.len().saturating_sub(name.len())..].eq_ignore_ascii_case(name.as_bytes())
                };
                names.split(' ').find(ends_text).map(|name| (colon - name.len(), colon + 1 + mark.len()))
            },
        );
        let Some((start, rest)) = scheme else { continue };
        end = rest + address_length(&text[rest..]);
        let url = &text[start..end];
        if url.contains('\\') {
            out = out.replace(url, &url.replace('\\', ""));
        }
    }
    out
}

/// An address holds only balanced brackets, and does not end in punctuation.
fn address_length(text: &str) -> usize {
    let (mut length, mut awaited) = (0, Vec::new());
    for (at, character) in text.char_indices() {
        match character {
            '(' => awaited.push(')'),
            '[' => awaited.push(']'),
            '{' => awaited.push('}'),
            _ if awaited.last() == Some(&character) => drop(awaited.pop()),
            '?' | '\\' | '.' | '!' | '\'' | '*' | ',' | ';' | ':' | '@' => continue,
            '/' | '#' | '%' | '-' | '_' | '~' | '$' | '&' | '+' | '=' => {}
            _ if character.is_ascii_alphanumeric() => {}
            _ if character.is_ascii() || character.is_whitespace() => break,
            _ => {}
        }
        if awaited.iter().any(|closer| Some(closer) != awaited.first()) || awaited.len() > 2 {
            break;
        }
        if awaited.is_empty() {
            length = at + character.len_utf8();
        }
    }
    length
}
