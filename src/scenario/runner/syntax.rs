//! The ways in which the values of runner keys are written.

use super::{DEFAULT_SLICE, Order, RealOrder, Setting};
use crate::scenario::{
    Nanos, Type,
    document::{self, Node},
    error::Checked,
    format_duration,
    keys::Shape,
    limits,
    load::Reader,
    to_number, to_seconds,
};
use serde_json::Value;
use std::{fmt::Display, str::FromStr};
use strum::VariantNames;

/// How a `T` is read from a file, and written for `--set` and in JSON.
pub(super) trait Syntax<T> {
    /// What the schema allows.
    const SHAPE: Shape;

    fn read(value: &mut T, reader: &mut Reader, node: &Node) -> Checked<()>;

    fn spell(value: &T) -> String;

    fn json(value: &T) -> Value {
        Self::spell(value).into()
    }
}

pub(super) struct Flag;

impl Syntax<bool> for Flag {
    const SHAPE: Shape = Shape::Flag;

    fn read(value: &mut bool, reader: &mut Reader, node: &Node) -> Checked<()> {
        reader.bool(node).map(|read| *value = read)
    }

    fn spell(value: &bool) -> String {
        value.to_string()
    }

    fn json(value: &bool) -> Value {
        (*value).into()
    }
}

pub(super) struct Count<const LEAST: u32, const MOST: u32>;

impl<const LEAST: u32, const MOST: u32> Syntax<u32> for Count<LEAST, MOST> {
    const SHAPE: Shape = Shape::Count(LEAST..=MOST);

    fn read(value: &mut u32, reader: &mut Reader, node: &Node) -> Checked<()> {
        reader.count(node, LEAST..=MOST).map(|read| *value = read)
    }

    fn spell(value: &u32) -> String {
        value.to_string()
    }

    fn json(value: &u32) -> Value {
        (*value).into()
    }
}

/// The name of one of an enum's variants.
pub(super) struct Choice;

impl<T: FromStr + VariantNames + Display> Syntax<T> for Choice {
    const SHAPE: Shape = Shape::Choice(T::VARIANTS);

    fn read(value: &mut T, reader: &mut Reader, node: &Node) -> Checked<()> {
        reader.choice(node).map(|read| *value = read)
    }

    fn spell(value: &T) -> String {
        value.to_string()
    }
}

/// A count, or `"unlimited"`.
pub(super) struct Cores;

impl Syntax<Option<u32>> for Cores {
    const SHAPE: Shape =
        Shape::Either(&Shape::Count(1..=limits::WIDTH), &Shape::Choice(&["unlimited"]));

    fn read(value: &mut Option<u32>, reader: &mut Reader, node: &Node) -> Checked<()> {
        let is_limited = node.as_text() != Some("unlimited");
        *value = is_limited.then(|| reader.count(node, 1..=limits::WIDTH)).transpose()?;
        Ok(())
    }

    fn spell(value: &Option<u32>) -> String {
        value.map_or("unlimited".into(), |cores| cores.to_string())
    }

    fn json(value: &Option<u32>) -> Value {
        (*value).into()
    }
}

/// A share from 1 and the number of shares, or `"all"`.
pub(super) struct Shard;

impl Syntax<Option<(u32, u32)>> for Shard {
    const SHAPE: Shape = Shape::Pattern("^(all|[0-9]+ */ *[0-9]+)$");

    fn read(value: &mut Option<(u32, u32)>, reader: &mut Reader, node: &Node) -> Checked<()> {
        let parse = |text: &str| {
            let (share, shares) = text.split_once('/')?;
            Some((share.trim().parse().ok()?, shares.trim().parse().ok()?))
        };
        *value = match node.as_text().map(|text| (text, parse(text))) {
            Some(("all", _)) => None,
            Some((_, Some((share @ 1.., shares)))) if share <= shares => Some((share, shares)),
            _ => {
                let wanted = "a share from 1 and the number of shares, such as \"2/4\",";
                return Err(reader.expected(node, wanted));
            }
        };
        Ok(())
    }

    fn spell(value: &Option<(u32, u32)>) -> String {
        value.map_or("all".into(), |(share, shares)| format!("{share}/{shares}"))
    }

    fn json(value: &Option<(u32, u32)>) -> Value {
        value.map(|_| Self::spell(value)).into()
    }
}

/// A fixed duration, or `"none"`.
pub(super) struct TimeLimit;

impl Syntax<Option<Nanos>> for TimeLimit {
    const SHAPE: Shape = Shape::Text;

    fn read(value: &mut Option<Nanos>, reader: &mut Reader, node: &Node) -> Checked<()> {
        reader.time_limit(node).map(|read| *value = read)
    }

    fn spell(value: &Option<Nanos>) -> String {
        value.map_or("none".into(), format_duration)
    }

    fn json(value: &Option<Nanos>) -> Value {
        value.map(to_seconds).into()
    }
}

/// A number that may be drawn; 1 if absent.
pub(super) struct Load;

impl Syntax<Option<Setting>> for Load {
    const SHAPE: Shape = Shape::Amount;

    fn read(value: &mut Option<Setting>, reader: &mut Reader, node: &Node) -> Checked<()> {
        setting(reader, node, Type::Number).map(|read| *value = Some(read))
    }

    fn spell(value: &Option<Setting>) -> String {
        value.as_ref().map_or("1", |load| &load.text).into()
    }
}

/// A duration that may be drawn; 0 if absent.
pub(super) struct Offset;

impl Syntax<Option<Setting>> for Offset {
    const SHAPE: Shape = Shape::Text;

    fn read(value: &mut Option<Setting>, reader: &mut Reader, node: &Node) -> Checked<()> {
        setting(reader, node, Type::Duration).map(|read| *value = Some(read))
    }

    fn spell(value: &Option<Setting>) -> String {
        value.as_ref().map_or("0s", |offset| &offset.text).into()
    }
}

/// A positive duration that may be drawn; [`DEFAULT_SLICE`] if absent.
pub(super) struct Slice;

impl Syntax<Option<Setting>> for Slice {
    const SHAPE: Shape = Shape::Text;

    fn read(value: &mut Option<Setting>, reader: &mut Reader, node: &Node) -> Checked<()> {
        if reader.standalone(node, Some(Type::Duration))?.constant().is_some_and(|it| it < 1) {
            return Err(reader.expected(node, "a positive duration"));
        }
        Offset::read(value, reader, node)
    }

    fn spell(value: &Option<Setting>) -> String {
        value.as_ref().map_or(format_duration(DEFAULT_SLICE), |slice| slice.text.clone())
    }
}

fn setting(reader: &mut Reader, node: &Node, ty: Type) -> Checked<Setting> {
    let value = reader.standalone(node, Some(ty))?;
    let is_negative = |word| if ty == Type::Number { to_number(word) < 0.0 } else { word < 0 };
    if value.constant().is_some_and(is_negative) {
        return Err(reader.expected(node, "zero or more"));
    }
    let text = node.as_text().unwrap_or(reader.sources.text(node.span)).to_owned();
    Ok(Setting { value, span: node.span, text })
}

/// A value that can name tests. `load/selection.rs` reads it, once the tests are known.
pub(super) struct TestNames;

impl Syntax<Order> for TestNames {
    const SHAPE: Shape = Shape::Order;

    fn read(_: &mut Order, _: &mut Reader, _: &Node) -> Checked<()> {
        Ok(())
    }

    fn spell(value: &Order) -> String {
        value.to_string()
    }
}

impl Syntax<Vec<String>> for TestNames {
    const SHAPE: Shape = Shape::Either(&Shape::Text, &Shape::List(&Shape::Text));

    fn read(_: &mut Vec<String>, _: &mut Reader, _: &Node) -> Checked<()> {
        Ok(())
    }

    fn spell(value: &Vec<String>) -> String {
        spell_names(value.iter().map(String::as_str))
    }

    fn json(value: &Vec<String>) -> Value {
        value.clone().into()
    }
}

/// A list of strings.
pub(super) struct Texts;

impl Syntax<Vec<String>> for Texts {
    const SHAPE: Shape = Shape::List(&Shape::Text);

    fn read(value: &mut Vec<String>, reader: &mut Reader, node: &Node) -> Checked<()> {
        *value = reader.strings(node)?;
        Ok(())
    }

    fn spell(value: &Vec<String>) -> String {
        spell_names(value.iter().map(String::as_str))
    }

    fn json(value: &Vec<String>) -> Value {
        value.clone().into()
    }
}

/// A list of orders, or `"all"`.
pub(super) struct OrderList;

impl Syntax<Option<Vec<RealOrder>>> for OrderList {
    const SHAPE: Shape = Shape::Either(&Shape::Choice(&["all"]), &Shape::List(&Shape::Amount));

    fn read(value: &mut Option<Vec<RealOrder>>, reader: &mut Reader, node: &Node) -> Checked<()> {
        let order = |item: &Node| match item.as_text().unwrap_or(reader.sources.text(item.span)) {
            "declared" => Ok(RealOrder::Declared),
            "listed" => Ok(RealOrder::Listed),
            seed => (seed.parse().map(RealOrder::Seed))
                .map_err(|_| reader.expected(item, "a seed, \"declared\" or \"listed\"")),
        };
        *value = match &node.value {
            document::Value::List(items) => Some(items.iter().map(order).collect::<Checked<_>>()?),
            _ if node.as_text() == Some("all") => None,
            _ => return Err(reader.expected(node, "\"all\" or a list of orders")),
        };
        Ok(())
    }

    fn spell(value: &Option<Vec<RealOrder>>) -> String {
        match Self::json(value) {
            Value::String(all) => all,
            list => list.to_string().replace(',', ", "),
        }
    }

    fn json(value: &Option<Vec<RealOrder>>) -> Value {
        value
            .as_ref()
            .map_or("all".into(), |orders| orders.iter().map(ToString::to_string).collect())
    }
}

/// A TOML list of `names`, on one line.
pub(crate) fn spell_names<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    // JSON's strings are TOML's too, but for DEL, and never span lines.
    let quote = |name: &str| Value::from(name).to_string().replace('\u{7f}', r"\u007f");
    format!("[{}]", names.into_iter().map(quote).collect::<Vec<_>>().join(", "))
}
