//! A JSON tree that borrows its strings, and is written with sorted keys so that layout never changes a fingerprint.

use std::borrow::Cow;
use std::fmt;

use anamnesis_core::{Error, Result};
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::ser::{Serialize, Serializer};

use crate::readers::limits::too_deep;

pub enum Json<'a> {
    Null,
    Boolean(bool),
    Number(f64),
    Text(Cow<'a, str>),
    List(Vec<Json<'a>>),
    Object(Vec<(Cow<'a, str>, Json<'a>)>),
}

/// Says what is wrong without quoting the text, as serde does for a value of the wrong type.
pub fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| match error.to_string() {
        cause if cause.starts_with("recursion limit") => too_deep(),
        cause if !error.is_data() => Error::invalid(format!("not valid JSON: {cause}")),
        _ => Error::invalid(format!(
            "not FHIR: a value of the wrong type, or a repeated field, at line {} column {}",
            error.line(),
            error.column()
        )),
    })
}

impl<'a> Json<'a> {
    pub fn get(&self, name: &str) -> Option<&Self> {
        let Self::Object(fields) = self else { return None };
        fields.iter().find(|(key, _)| key == name).map(|(_, value)| value)
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        if let Self::Text(text) = self.get(name)? { Some(text) } else { None }
    }

    pub fn set(&mut self, name: &'a str, text: String) {
        if let Some(field) = self.field(name, Self::Null) {
            *field = Self::Text(text.into());
        }
    }

    /// An object's field, which becomes `empty` if it is missing.
    pub fn field(&mut self, name: &'a str, empty: Self) -> Option<&mut Self> {
        let Self::Object(fields) = self else { return None };
        let at = fields.binary_search_by(|(key, _)| key.as_ref().cmp(name)).unwrap_or_else(|at| {
            fields.insert(at, (name.into(), Self::Null));
            at
        });
        if matches!(fields[at].1, Self::Null) {
            fields[at].1 = empty;
        }
        Some(&mut fields[at].1)
    }

    pub fn for_each_object(&mut self, visit: &mut impl FnMut(&mut Self)) {
        if matches!(self, Self::Object(_)) {
            visit(self);
        }
        match self {
            Self::List(items) => items.iter_mut().for_each(|item| item.for_each_object(visit)),
            Self::Object(fields) => fields.iter_mut().for_each(|(_, value)| value.for_each_object(visit)),
            _ => {}
        }
    }

    /// Every value of a field of this name, at any depth.
    pub fn find_all<'s>(&'s self, name: &str, found: &mut Vec<&'s Self>) {
        match self {
            Self::List(items) => items.iter().for_each(|item| item.find_all(name, found)),
            Self::Object(fields) => fields
                .iter()
                .for_each(|(key, value)| if key == name { found.push(value) } else { value.find_all(name, found) }),
            _ => {}
        }
    }

    /// The way down to one of its own values, as in `.component[1].code`.
    pub fn path_to(&self, target: &Self) -> Option<String> {
        match self {
            _ if std::ptr::eq(self, target) => Some(String::new()),
            Self::List(items) => {
                items.iter().enumerate().find_map(|(at, item)| Some(format!("[{at}]{}", item.path_to(target)?)))
            }
            Self::Object(fields) => {
                fields.iter().find_map(|(key, value)| Some(format!(".{key}{}", value.path_to(target)?)))
            }
            _ => None,
        }
    }

    pub fn canonical(&self) -> String {
        serde_json::to_string(self).expect("a tree with text keys can always be written")
    }
}

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Boolean(yes) => serializer.serialize_bool(*yes),
            Self::Number(whole) if *whole == (*whole as i64) as f64 => serializer.serialize_i64(*whole as i64),
            Self::Number(number) => serializer.serialize_f64(*number),
            Self::Text(text) => serializer.serialize_str(text),
            Self::List(items) => serializer.collect_seq(items),
            Self::Object(fields) => serializer.collect_map(fields.iter().map(|(key, value)| (key, value))),
        }
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Json<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Builder)
    }
}

struct Builder;

impl<'de> Visitor<'de> for Builder {
    type Value = Json<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, yes: bool) -> Result<Self::Value, E> {
        Ok(Json::Boolean(yes))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Self::Value, E> {
        Ok(Json::Number(number as f64))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Self::Value, E> {
        Ok(Json::Number(number as f64))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Self::Value, E> {
        Ok(Json::Number(number))
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(Json::Text(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Json::Text(text.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| list.next_element().transpose()).collect::<Result<_, _>>().map(Json::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Self::Value, A::Error> {
        let mut fields = Vec::new();
        while let Some((Json::Text(key), value)) = object.next_entry()? {
            fields.push((key, value));
        }
        fields.sort_unstable_by(|one, two| one.0.cmp(&two.0));
        if fields.windows(2).any(|pair| pair[0].0 == pair[1].0) {
            return Err(serde::de::Error::custom("repeated field"));
        }
        Ok(Json::Object(fields))
    }
}
