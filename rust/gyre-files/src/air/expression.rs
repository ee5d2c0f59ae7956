//! Parses an expression into postfix tokens.

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Token {
    Integer(u64),
    Name { name: String, offset: i32 },
    Add,
    Subtract,
    Multiply,
    Negate,
    Power(u32),
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Value")]
pub struct Expression(pub Vec<Token>);

impl Expression {
    pub fn parse(text: &str) -> Result<Self> {
        let mut parser = Parser::new(text);
        parser.sum().with_context(|| format!("in `{text}`"))?;
        ensure!(parser.rest.is_empty(), "unexpected `{}` in `{text}`", parser.rest);
        Ok(Self(parser.postfix))
    }
}

impl TryFrom<Value> for Expression {
    type Error = anyhow::Error;

    fn try_from(value: Value) -> Result<Self> {
        // A constraint may be an object, to have a name.
        Self::parse(&text_of(value.get("zero").cloned().unwrap_or(value))?)
    }
}

pub(super) fn text_of(value: Value) -> Result<String> {
    match value {
        Value::String(text) => Ok(text),
        Value::Number(number) => Ok(number.to_string()),
        other => bail!("{other} is not an expression"),
    }
}

pub(super) struct Parser<'a> {
    /// Never starts with white space.
    pub rest: &'a str,
    postfix: Vec<Token>,
    pub depth: u32,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text.trim_start(), postfix: Vec::new(), depth: 0 }
    }

    fn sum(&mut self) -> Result<()> {
        self.product()?;
        loop {
            let operator = if self.accept('+') {
                Token::Add
            } else if self.accept('-') {
                Token::Subtract
            } else {
                return Ok(());
            };
            self.product()?;
            self.postfix.push(operator);
        }
    }

    fn product(&mut self) -> Result<()> {
        self.factor()?;
        while self.accept('*') {
            self.factor()?;
            self.postfix.push(Token::Multiply);
        }
        Ok(())
    }

    fn factor(&mut self) -> Result<()> {
        // Gyre's own limit is lower. This one guards the stack.
        self.depth += 1;
        ensure!(self.depth <= 1024, "it nests too deeply");
        self.negation_or_power()?;
        self.depth -= 1;
        Ok(())
    }

    fn negation_or_power(&mut self) -> Result<()> {
        if self.accept('-') {
            self.factor()?;
            self.postfix.push(Token::Negate);
            return Ok(());
        }
        self.atom()?;
        if self.accept('^') {
            let exponent = integer(self.word()?)?.try_into()?;
            self.postfix.push(Token::Power(exponent));
        }
        Ok(())
    }

    fn atom(&mut self) -> Result<()> {
        if self.accept('(') {
            self.sum()?;
            return self.expect(')');
        }
        let token = match self.word()? {
            function @ ("next" | "prev" | "shift") => self.shifted_name(function)?,
            word if word.starts_with(|c: char| c.is_ascii_digit()) => {
                Token::Integer(integer(word)?)
            }
            name => Token::Name { name: name.to_owned(), offset: 0 },
        };
        self.postfix.push(token);
        Ok(())
    }

    pub fn shifted_name(&mut self, function: &str) -> Result<Token> {
        self.expect('(')?;
        let name = self.word()?.to_owned();
        let offset = match function {
            "next" => 1,
            "prev" => -1,
            _ => {
                self.expect(',')?;
                let sign = if !self.accept('+') && self.accept('-') { -1 } else { 1 };
                sign * i32::try_from(integer(self.word()?)?)?
            }
        };
        self.expect(')')?;
        Ok(Token::Name { name, offset })
    }

    pub fn word(&mut self) -> Result<&'a str> {
        let after =
            self.rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_.[]".contains(c));
        let word = &self.rest[..self.rest.len() - after.len()];
        ensure!(!word.is_empty(), "expected a name or an integer at `{after}`");
        self.rest = after.trim_start();
        Ok(word)
    }

    pub fn accept(&mut self, symbol: char) -> bool {
        let Some(after) = self.rest.strip_prefix(symbol) else {
            return false;
        };
        self.rest = after.trim_start();
        true
    }

    pub fn expect(&mut self, symbol: char) -> Result<()> {
        ensure!(self.accept(symbol), "expected `{symbol}` at `{}`", self.rest);
        Ok(())
    }
}

pub(super) fn integer(word: &str) -> Result<u64> {
    match word.strip_prefix("0x").or(word.strip_prefix("0X")) {
        Some(digits) => u64::from_str_radix(digits, 16),
        None => word.parse(),
    }
    .with_context(|| format!("`{word}` is not an integer below 2^64"))
}
