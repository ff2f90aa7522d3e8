//! Character encodings by their IANA names.
//!
//! `encoding_rs` follows the web's standard, which folds several IANA encodings into Windows ones and
//! cannot write UTF-16. Those are told apart here first.

use encoding_rs::Encoding;

#[derive(Clone, Copy)]
pub enum Charset {
    /// The code points up to this one, a byte each.
    Direct(u8),
    Utf16 {
        big_endian: bool,
        with_mark: bool,
    },
    /// A Windows code page, but with control characters from 0x80 to 0x9F.
    IsoVariant(&'static Encoding),
    Web(&'static Encoding),
}

impl Charset {
    pub fn named(name: &str) -> Option<Self> {
        let name = name.trim().to_ascii_lowercase();
        Some(match name.as_str() {
            "us-ascii" | "us" | "iso646-us" | "iso-ir-6" | "ansi_x3.4-1968" | "ansi_x3.4-1986"
            | "iso_646.irv:1991" | "ibm367" | "cp367" | "csascii" => Self::Direct(0x7f),
            "iso-8859-1" | "iso_8859-1" | "iso_8859-1:1987" | "iso-ir-100" | "latin1" | "l1" | "ibm819"
            | "cp819" | "csisolatin1" => Self::Direct(0xff),
            "iso-8859-9" | "iso_8859-9" | "iso_8859-9:1989" | "iso-ir-148" | "latin5" | "l5"
            | "csisolatin5" => Self::IsoVariant(encoding_rs::WINDOWS_1254),
            "utf-16" | "csutf16" => Self::Utf16 { big_endian: true, with_mark: true },
            "utf-16be" | "csutf16be" => Self::Utf16 { big_endian: true, with_mark: false },
            "utf-16le" | "csutf16le" => Self::Utf16 { big_endian: false, with_mark: false },
            _ => {
                let encoding = Encoding::for_label_no_replacement(name.as_bytes())?;
                // A web-only alias of these would silently pick a different encoding than it names.
                let folded = [encoding_rs::WINDOWS_1252, encoding_rs::WINDOWS_1254, encoding_rs::WINDOWS_874];
                if encoding.output_encoding() != encoding
                    || folded.contains(&encoding) && name != encoding.name()
                {
                    return None;
                }
                Self::Web(encoding)
            }
        })
    }

    /// `None` if the encoding lacks one of the characters.
    pub fn encode(self, text: &str) -> Option<Vec<u8>> {
        match self {
            Self::Direct(last) => {
                text.chars().map(|each| u8::try_from(each).ok().filter(|&byte| byte <= last)).collect()
            }
            Self::Utf16 { big_endian, with_mark } => {
                let units = with_mark.then_some(0xfeff).into_iter().chain(text.encode_utf16());
                Some(units.flat_map(if big_endian { u16::to_be_bytes } else { u16::to_le_bytes }).collect())
            }
            Self::IsoVariant(encoding) => Self::Web(encoding)
                .encode(text)
                .filter(|bytes| !bytes.iter().any(|byte| (0x80..0xa0).contains(byte))),
            Self::Web(encoding) => {
                let (bytes, _, lossy) = encoding.encode(text);
                (!lossy).then(|| bytes.into_owned())
            }
        }
    }

    /// `None` if the bytes are not valid in the encoding.
    pub fn decode(self, bytes: &[u8]) -> Option<String> {
        match self {
            Self::Direct(last) => {
                bytes.iter().map(|&byte| (byte <= last).then_some(char::from(byte))).collect()
            }
            Self::Utf16 { with_mark: true, .. } => {
                let (encoding, skip) = Encoding::for_bom(bytes)
                    .filter(|(_, length)| *length == 2)
                    .unwrap_or((encoding_rs::UTF_16BE, 0));
                Self::Web(encoding).decode(&bytes[skip..])
            }
            Self::Utf16 { big_endian: true, .. } => Self::Web(encoding_rs::UTF_16BE).decode(bytes),
            Self::Utf16 { .. } => Self::Web(encoding_rs::UTF_16LE).decode(bytes),
            Self::IsoVariant(encoding) => {
                let text = Self::Web(encoding).decode(bytes)?;
                let control =
                    |(each, &byte)| if (0x80..0xa0).contains(&byte) { char::from(byte) } else { each };
                Some(text.chars().zip(bytes).map(control).collect())
            }
            Self::Web(encoding) => {
                encoding.decode_without_bom_handling_and_without_replacement(bytes).map(String::from)
            }
        }
    }
}
