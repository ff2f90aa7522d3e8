//! Values in the protocol's MessagePack form, which leaves out whatever the schema says.

use rmpv::{Value as Packed, ValueRef};
use windlass_value::{
    Bound, Kind, Number, PathError, Refinements, Step, Str, Type, Unknown, Value, convert, json,
};

use crate::wire::DynamicValue;

/// The extension code of an unknown with refinements. Any other extension is a plain unknown.
const REFINED: i8 = 12;
/// Readers refuse refinements of more than 1,024 bytes.
const LONGEST_PREFIX: usize = 256;

/// The keys of the map of refinements.
const IS_NULL: u64 = 1;
const PREFIX: u64 = 2;
const MIN: u64 = 3;
const MAX: u64 = 4;
const MIN_LENGTH: u64 = 5;
const MAX_LENGTH: u64 = 6;

/// `ty` is the type in the schema, to which the value conforms.
pub fn encode(value: &Value, ty: &Type) -> DynamicValue {
    DynamicValue { msgpack: bytes_of(&pack(value, ty)).into(), ..DynamicValue::default() }
}

/// A plugin may answer in JSON too, and no answer at all means null.
pub fn decode(encoded: Option<&DynamicValue>, ty: &Type) -> Result<Value, PathError> {
    match encoded {
        Some(it) if !it.msgpack.is_empty() => unpack(&parse(&it.msgpack)?, ty),
        Some(it) if !it.json.is_empty() => json::decode_typed(&String::from_utf8_lossy(&it.json), ty),
        _ => Ok(Value::null(ty.clone())),
    }
}

fn bytes_of(packed: &Packed) -> Vec<u8> {
    let mut bytes = Vec::new();
    rmpv::encode::write_value(&mut bytes, packed).expect("writing to memory does not fail");
    bytes
}

fn parse(mut bytes: &[u8]) -> Result<ValueRef<'_>, PathError> {
    rmpv::decode::read_value_ref(&mut bytes).map_err(|error| PathError::new(error.to_string()))
}

fn pack(value: &Value, ty: &Type) -> Packed {
    if *ty == Type::Dynamic && *value.ty() != Type::Dynamic {
        let written = serde_json::to_vec(value.ty()).expect("every type has a JSON form");
        return Packed::Array(vec![Packed::Binary(written), pack(value, value.ty())]);
    }
    let child = |child: &Value, declared: Option<&Type>| {
        pack(child, declared.or(ty.element()).unwrap_or_else(|| child.ty()))
    };
    match value.kind() {
        Kind::Null(_) => Packed::Nil,
        Kind::Unknown(unknown) => pack_unknown(unknown),
        Kind::Bool(truth) => (*truth).into(),
        Kind::Number(number) => pack_number(number),
        Kind::String(text) => (**text).into(),
        Kind::List(items) | Kind::Set(items) | Kind::Tuple(items) => {
            let positions: &[Type] = if let Type::Tuple(positions) = ty { positions } else { &[] };
            items.iter().enumerate().map(|(at, item)| child(item, positions.get(at))).collect()
        }
        Kind::Map(fields) | Kind::Object(fields) => {
            let entry = |(key, it): &(Str, Value)| ((**key).into(), child(it, ty.attribute(key)));
            Packed::Map(fields.iter().map(entry).collect())
        }
    }
}

/// As text, unless a machine number holds it exactly.
fn pack_number(number: &Number) -> Packed {
    if let Some(integer) = number.to_i64() {
        return integer.into();
    }
    let near = number.to_f64();
    let is_exact =
        !number.is_integer() && Number::from_f64(near).is_some_and(|it| it.compare(number).is_eq());
    if is_exact { near.into() } else { number.to_string().into() }
}

fn pack_unknown(Unknown { refinements: known, .. }: &Unknown) -> Packed {
    let bound = |bound: &Option<Bound>| {
        let finite = bound.as_ref().filter(|it| !it.value.is_infinite());
        finite.map(|it| Packed::Array(vec![pack_number(&it.value), it.inclusive.into()]))
    };
    let prefix = known.prefix.as_deref().filter(|it| (1..=LONGEST_PREFIX).contains(&it.len()));
    let entries = [
        (IS_NULL, known.not_null.then_some(false.into())),
        (PREFIX, prefix.map(Packed::from)),
        (MIN, bound(&known.min)),
        (MAX, bound(&known.max)),
        (MIN_LENGTH, (known.min_length > 0).then_some(known.min_length.into())),
        (MAX_LENGTH, known.max_length.map(Packed::from)),
    ];
    let entries: Vec<_> = entries.into_iter().filter_map(|(key, it)| Some((key.into(), it?))).collect();
    if entries.is_empty() {
        Packed::Ext(0, vec![0])
    } else {
        Packed::Ext(REFINED, bytes_of(&Packed::Map(entries)))
    }
}

fn unpack(packed: &ValueRef<'_>, ty: &Type) -> Result<Value, PathError> {
    let mismatch = || PathError::new(format!("{ty} is required"));
    match (packed, ty) {
        (ValueRef::Nil, _) => Ok(Value::null(ty.clone())),
        (ValueRef::Ext(REFINED, payload), _) if payload.len() > 1 => unpack_refined(payload, ty),
        (ValueRef::Ext(..), _) => Ok(Value::unknown(ty.clone())),
        (ValueRef::Boolean(truth), Type::Bool) => Ok((*truth).into()),
        (_, Type::Number) => number(packed).map(Value::from).ok_or_else(mismatch),
        (_, Type::String) => text(packed).map(Value::from).ok_or_else(mismatch),
        (ValueRef::Array(pair), Type::Dynamic) => {
            let [written, value] = &pair[..] else { return Err(mismatch()) };
            let actual = serde_json::from_str::<Type>(&text(written).ok_or_else(mismatch)?);
            unpack(value, &actual.map_err(|error| PathError::new(error.to_string()))?.without_optional())
        }
        (ValueRef::Array(items), Type::Tuple(types)) if items.len() == types.len() => {
            Ok(Value::tuple(unpack_items(items.iter().zip(types.iter()))?))
        }
        (ValueRef::Array(items), Type::List(element) | Type::Set(element)) => {
            let items = unpack_items(items.iter().map(|item| (item, &**element)))?;
            match ty {
                _ if !items.is_empty() && element.has_dynamic() => convert(&Value::tuple(items), ty),
                Type::List(_) => Ok(Value::list((**element).clone(), items)),
                _ => Ok(Value::set((**element).clone(), items)),
            }
        }
        (ValueRef::Map(entries), Type::Map(_) | Type::Object(_)) => {
            let entry = |(key, value): &(ValueRef<'_>, ValueRef<'_>)| {
                let key = text(key).ok_or_else(mismatch)?;
                let inner = ty.attribute(&key).or(ty.element());
                let inner = inner.ok_or_else(|| PathError::new("not in the schema"));
                match inner.and_then(|inner| unpack(value, inner)) {
                    Ok(value) => Ok((key, value)),
                    Err(error) => Err(error.within(Step::Attr(key))),
                }
            };
            let entries = entries.iter().map(entry).collect::<Result<Vec<_>, _>>()?;
            match ty {
                Type::Map(element) if entries.is_empty() || !element.has_dynamic() => {
                    Ok(Value::map((**element).clone(), entries))
                }
                Type::Map(_) => convert(&Value::object(entries), ty),
                _ if entries.len() == ty.children().count() => Ok(Value::object(entries)),
                _ => Err(PathError::new("attributes of the schema are missing")),
            }
        }
        _ => Err(mismatch()),
    }
}

fn unpack_items<'a, 'b: 'a>(
    items: impl Iterator<Item = (&'a ValueRef<'b>, &'a Type)>,
) -> Result<Vec<Value>, PathError> {
    items
        .enumerate()
        .map(|(at, (item, ty))| unpack(item, ty).map_err(|it| it.within(Step::Index(at))))
        .collect()
}

/// Providers put the bytes of any file in strings. State replaces what is not UTF-8, as this does.
fn text(packed: &ValueRef<'_>) -> Option<Str> {
    let bytes = match packed {
        ValueRef::String(text) => text.as_bytes(),
        ValueRef::Binary(bytes) => bytes,
        _ => return None,
    };
    Some(String::from_utf8_lossy(bytes).into())
}

fn number(packed: &ValueRef<'_>) -> Option<Number> {
    match packed {
        ValueRef::Integer(it) => it.as_i64().map(Number::from).or_else(|| it.as_u64().map(Number::from)),
        ValueRef::F32(float) => Number::from_f64((*float).into()),
        ValueRef::F64(float) => Number::from_f64(*float),
        _ => text(packed)?.parse().ok(),
    }
}

/// Ignoring a refinement is always safe, so those that make no sense to us are ignored.
fn unpack_refined(payload: &[u8], ty: &Type) -> Result<Value, PathError> {
    let bound = |packed: &ValueRef<'_>| match &packed.as_array()?[..] {
        [value, ValueRef::Boolean(inclusive)] => Some(Bound { value: number(value)?, inclusive: *inclusive }),
        _ => None,
    };
    let length = |packed: &ValueRef<'_>| usize::try_from(packed.as_u64()?).ok();
    let entries = if let ValueRef::Map(entries) = parse(payload)? { entries } else { Vec::new() };
    let mut known = Refinements::default();
    for (key, value) in &entries {
        match (key.as_u64(), value) {
            (Some(IS_NULL), ValueRef::Boolean(true)) => return Ok(Value::null(ty.clone())),
            (Some(IS_NULL), ValueRef::Boolean(false)) => known.not_null = true,
            (Some(PREFIX), _) => known.prefix = text(value),
            (Some(MIN), _) => known.min = bound(value),
            (Some(MAX), _) => known.max = bound(value),
            (Some(MIN_LENGTH), _) => known.min_length = length(value).unwrap_or(0),
            (Some(MAX_LENGTH), _) => known.max_length = length(value),
            _ => {}
        }
    }
    Ok(Value::unknown_with(ty.clone(), known))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn number(text: &str) -> Value {
        text.parse::<Number>().unwrap().into()
    }

    fn decoded(bytes: &'static [u8], ty: &Type) -> Result<Value, PathError> {
        decode(Some(&DynamicValue { msgpack: bytes.into(), ..DynamicValue::default() }), ty)
    }

    #[test]
    fn numbers_are_text_unless_a_machine_number_is_exact() {
        let bytes = |text| encode(&number(text), &Type::Number).msgpack;
        assert_eq!(bytes("-1"), &b"\xff"[..]);
        assert_eq!(bytes("0.5"), &b"\xcb\x3f\xe0\0\0\0\0\0\0"[..]);
        assert_eq!(bytes("0.1"), &b"\xa30.1"[..]);
        assert_eq!(bytes("18446744073709551616"), &b"\xb418446744073709551616"[..]);
    }

    #[test]
    fn unknowns_and_dynamic_values_have_the_documented_form() {
        let prefixed = Value::unknown_not_null(Type::String).refined(|it| it.prefix = Some("ab".into()));
        assert_eq!(encode(&prefixed, &Type::String).msgpack, &b"\xc7\x07\x0c\x82\x01\xc2\x02\xa2ab"[..]);
        assert_eq!(encode(&Value::dynamic(), &Type::Dynamic).msgpack, &b"\xd4\0\0"[..]);
        assert_eq!(encode(&true.into(), &Type::Dynamic).msgpack, &b"\x92\xc4\x06\"bool\"\xc3"[..]);
    }

    #[test]
    fn values_come_back_whole_with_or_without_their_type_in_the_schema() {
        let bound = Some(Bound { value: "0.1".parse().unwrap(), inclusive: false });
        let value = Value::object([
            ("bounded", Value::unknown(Type::Number).refined(|it| it.min = bound)),
            ("sized", Value::unknown(Type::set(Type::Bool)).refined(|it| it.max_length = Some(3))),
            ("set", Value::set(Type::Number, [number("1e30"), Number::INFINITY.into()])),
            ("map", Value::map(Type::String, [("k", Value::null(Type::String))])),
            ("tuple", Value::tuple([Value::NULL, Value::dynamic(), Value::list(Type::Dynamic, [])])),
        ]);
        let open = Type::object(value.fields().iter().map(|(name, _)| (name.clone(), Type::Dynamic)));
        for ty in [value.ty(), &Type::Dynamic, &open] {
            assert_eq!(decode(Some(&encode(&value, ty)), ty).unwrap(), value);
        }
    }

    #[test]
    fn answers_that_do_not_fit_the_schema_are_refused() {
        let ty = Type::object([("a", Type::Bool)]);
        let error = |bytes| decoded(bytes, &ty).unwrap_err().to_string();
        assert_eq!(error(b"\x81\xa1a\x01"), "attribute \"a\": bool is required");
        assert_eq!(error(b"\x81\xa1b\xc3"), "attribute \"b\": not in the schema");
        assert_eq!(error(b"\x80"), "attributes of the schema are missing");
        assert!(decoded(b"\x81\xa1", &ty).is_err());
        assert_eq!(decoded(b"\xa2a\xff", &Type::String).unwrap(), "a\u{fffd}".into());
    }
}
