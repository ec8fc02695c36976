//! Reading the keys of a table as typed values.

use super::Loader;
use crate::scenario::{
    Expr, Nanos, Script, Sources, Type,
    analysis::Dependency,
    document::{Node, Table, Value},
    error::{Checked, Problem, quote},
    from_number,
    keys::{self, Key},
    limits,
    script::{self, Names, Text},
    suggest::unknown,
};
use std::{ops::RangeInclusive, str::FromStr};
use strum::VariantNames;

/// A table whose keys are fixed by the format.
#[derive(Clone, Copy)]
pub struct Fields<'a> {
    table: Option<&'a Table>,
    /// A bare value, and the key that it is short for.
    short: Option<(&'static str, &'a Node)>,
    allowed: &'static [Key],
}

impl<'a> Fields<'a> {
    pub fn get(self, name: &str) -> Option<&'a Node> {
        debug_assert!(keys::names(self.allowed).any(|key| key == name));
        match self.short {
            Some((key, node)) => (key == name).then_some(node),
            None => self.table?.get(name),
        }
    }
}

impl<'s> Loader<'s> {
    pub fn known_keys<'a>(&mut self, table: &'a Table, allowed: &'static [Key]) -> Fields<'a> {
        for (name, node) in table {
            self.problems.attempt(|| node.require_key(name, allowed));
        }
        Fields { table: Some(table), short: None, allowed }
    }

    pub fn fields<'a>(&mut self, node: Option<&'a Node>, allowed: &'static [Key]) -> Fields<'a> {
        match node.and_then(|node| self.problems.attempt(|| node.table())) {
            Some(table) => self.known_keys(table, allowed),
            None => Fields { table: None, short: None, allowed },
        }
    }

    /// The keys of an entry of `section`, which may be in its short form.
    pub fn entry<'a>(
        &mut self,
        section: &str,
        node: &'a Node,
        allowed: &'static [Key],
    ) -> Fields<'a> {
        match (node.as_table(), keys::short_form(section)) {
            (None, Some(key)) => Fields { table: None, short: Some((key, node)), allowed },
            _ => self.fields(Some(node), allowed),
        }
    }

    /// The entries of a section whose keys are the user's names.
    pub fn section<'a>(&mut self, file: Fields<'a>, name: &str) -> Vec<(&'a str, &'a Node)> {
        let table = file.get(name).and_then(|node| self.problems.attempt(|| node.table()));
        let entries = table.into_iter().flatten();
        entries.map(|(name, node)| (&**name, node)).collect()
    }

    /// The value of a key, if it is present and sound.
    pub fn read<T>(
        &mut self,
        fields: Fields,
        key: &str,
        read: impl FnOnce(&mut Reader<'s>, &Node) -> Checked<T>,
    ) -> Option<T> {
        let node = fields.get(key)?;
        self.problems.attempt(|| read(&mut self.reader, node))
    }
}

/// Turns one TOML value into one typed value.
pub struct Reader<'a> {
    pub sources: &'a Sources,
    pub names: Names,
}

impl<'s> Reader<'s> {
    fn key(&self, node: &Node) -> &'s str {
        self.sources.text(node.key)
    }

    /// Says what the node's key takes.
    pub fn expected(&self, node: &Node, wanted: &str) -> Problem {
        node.expected(&format!("{wanted} for {}", quote(self.key(node))))
    }

    pub fn string(&mut self, node: &Node) -> Checked<String> {
        let text = node.as_text().ok_or_else(|| self.expected(node, "a string"))?;
        Ok(text.to_owned())
    }

    /// The items of a list, each still unread.
    pub fn list<'n>(&self, node: &'n Node, wanted: &str) -> Checked<&'n [Node]> {
        match &node.value {
            Value::List(items) => Ok(items),
            _ => Err(self.expected(node, wanted)),
        }
    }

    pub fn strings(&mut self, node: &Node) -> Checked<Vec<String>> {
        self.list(node, "a list of strings")?.iter().map(|item| self.string(item)).collect()
    }

    pub fn bool(&mut self, node: &Node) -> Checked<bool> {
        match node.value {
            Value::Bool(bool) => Ok(bool),
            _ => Err(self.expected(node, "`true` or `false`")),
        }
    }

    pub fn count(&self, node: &Node, allowed: RangeInclusive<u32>) -> Checked<u32> {
        let (least, most) = allowed.into_inner();
        match node.value {
            Value::Integer(count) if count > i64::from(most) => {
                let key = quote(self.key(node));
                Err(Problem::new(node.span, format!("{key} is past the limit of {most}")))
            }
            Value::Integer(count) if count >= i64::from(least) => Ok(count as u32),
            _ => Err(self.expected(node, &format!("an integer from {least} to {most}"))),
        }
    }

    pub fn choice<T: FromStr + VariantNames>(&mut self, node: &Node) -> Checked<T> {
        let wanted = || format!("one of \"{}\"", T::VARIANTS.join("\", \""));
        let name = node.as_text().ok_or_else(|| self.expected(node, &wanted()))?;
        name.parse().map_err(|_| {
            let kind = format!("{} value", quote(self.key(node)));
            unknown(&kind, name, T::VARIANTS.iter().copied()).at(node.span)
        })
    }

    pub fn script(&mut self, node: &Node) -> Checked<Script> {
        script::script(self.steps(node)?, &mut self.names, Vec::new())
    }

    /// A string of steps, still unread.
    pub fn steps<'n>(&self, node: &'n Node) -> Checked<Text<'n>> {
        let steps = node.as_text().ok_or_else(|| self.expected(node, "a string of steps"))?;
        Ok(Text::new(steps, node.span, self.sources))
    }

    /// A TOML number or bool, or a string that holds an expression; of type `ty` if given.
    pub fn expression(&mut self, node: &Node, ty: Option<Type>) -> Checked<Expr> {
        Ok(match (&node.value, ty) {
            (Value::Text(text), _) => {
                let wanted = ty.map(|ty| (ty, self.key(node)));
                script::expression(
                    Text::new(text, node.span, self.sources),
                    &mut self.names,
                    wanted,
                )?
            }
            (&Value::Integer(integer), None) => Expr::known(Type::Integer, integer),
            (&Value::Integer(integer), Some(Type::Number)) => {
                Expr::known(Type::Number, from_number(integer as f64))
            }
            (&Value::Integer(0), Some(Type::Duration)) => Expr::known(Type::Duration, 0),
            (&Value::Number(number), None | Some(Type::Number)) => {
                Expr::known(Type::Number, from_number(number))
            }
            (&Value::Bool(bool), None) => Expr::known(Type::Bool, bool.into()),
            (_, Some(Type::Duration)) => {
                return Err(self.expected(node, "a duration such as \"5s\""));
            }
            (_, Some(ty)) => return Err(self.expected(node, &ty.with_article())),
            (_, None) => return Err(self.expected(node, "a number, a bool or a string")),
        })
    }

    /// An expression that is computed outside any test, and so can use nothing of one.
    pub fn standalone(&mut self, node: &Node, ty: Option<Type>) -> Checked<Expr> {
        let value = self.expression(node, ty)?;
        if value.depends_on(|it| it != Dependency::Draw) {
            return Err(self.expected(node, "only constants, params and draws"));
        }
        Ok(value)
    }

    /// A time limit, or `"none"`.
    pub fn time_limit(&mut self, node: &Node) -> Checked<Option<Nanos>> {
        if node.as_text() == Some("none") {
            return Ok(None);
        }
        match self.expression(node, Some(Type::Duration))?.constant() {
            Some(nanos @ 1..=limits::TIME) => Ok(Some(nanos)),
            Some(1..) => {
                let message = format!("{} is past the limit of 100 years", quote(self.key(node)));
                Err(Problem::new(node.span, message))
            }
            _ => Err(self.expected(node, "a fixed, positive duration or \"none\"")),
        }
    }
}
