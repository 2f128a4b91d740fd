//! Parses a condition such as `prox_0 > 0.7 or (light_0 < 0.1 and light_11 < 0.1)`.

use super::{Comparator, Comparison, Condition, Interface, Signal};
use crate::common::{Error, Result, check};

const MAX_NESTING: usize = 16;

type Clauses = Vec<Vec<Comparison>>;

impl Condition {
    pub fn parse(text: &str, interface: &Interface) -> Result<Self> {
        let mut parser = Parser { rest: text, interface };
        let any_of = parser.parse_disjunction(0)?;
        match parser.next_token() {
            "" => Ok(Self { any_of }),
            token => Err(build_syntax_error("`and`, `or` or the end", token)),
        }
    }
}

struct Parser<'a> {
    rest: &'a str,
    interface: &'a Interface,
}

impl<'a> Parser<'a> {
    /// The next token: a parenthesis, a sequence of operator characters, or a word. It is empty at the end of the text.
    fn peek_token(&self) -> &'a str {
        let is_parenthesis = |character: char| "()".contains(character);
        let is_operator = |character: char| "<>=!&|".contains(character);
        let rest = self.rest.trim_start();
        let length = if rest.starts_with(is_parenthesis) {
            Some(1)
        } else if rest.starts_with(is_operator) {
            rest.find(|character| !is_operator(character))
        } else {
            rest.find(|character: char| {
                character.is_whitespace() || is_operator(character) || is_parenthesis(character)
            })
        };
        &rest[..length.unwrap_or(rest.len())]
    }

    fn next_token(&mut self) -> &'a str {
        let token = self.peek_token();
        self.rest = &self.rest.trim_start()[token.len()..];
        token
    }

    fn accept_token(&mut self, word: &str) -> bool {
        let found = self.peek_token().eq_ignore_ascii_case(word);
        if found {
            self.next_token();
        }
        found
    }

    fn parse_disjunction(&mut self, depth: usize) -> Result<Clauses> {
        let mut clauses = self.parse_conjunction(depth)?;
        while self.accept_token("or") {
            clauses.extend(self.parse_conjunction(depth)?);
            Condition::check_size(&clauses)?;
        }
        Ok(clauses)
    }

    /// Distributes `and` over `or`: `(a or b) and c` becomes `(a and c) or (b and c)`.
    fn parse_conjunction(&mut self, depth: usize) -> Result<Clauses> {
        let mut clauses = self.parse_term(depth)?;
        while self.accept_token("and") {
            let right = self.parse_term(depth)?;
            let distribute = |left: &Vec<Comparison>| {
                right.iter().map(|right| [&left[..], right].concat()).collect::<Clauses>()
            };
            clauses = clauses.iter().flat_map(distribute).collect();
            Condition::check_size(&clauses)?;
        }
        Ok(clauses)
    }

    fn parse_term(&mut self, depth: usize) -> Result<Clauses> {
        // An external task may have an input such as `Never`.
        let word = self.peek_token();
        let is_input = self.interface.inputs.iter().any(|input| input.name == word);
        if !is_input && self.accept_token("always") {
            return Ok(vec![vec![]]);
        }
        if !is_input && self.accept_token("never") {
            return Ok(vec![]);
        }
        if !self.accept_token("(") {
            return Ok(vec![vec![self.parse_comparison()?]]);
        }
        check::in_range("the nesting depth of parentheses", depth + 1, 0..=MAX_NESTING)?;
        let clauses = self.parse_disjunction(depth + 1)?;
        self.expect_closing_parenthesis().map(|()| clauses)
    }

    fn parse_comparison(&mut self) -> Result<Comparison> {
        let signal = self.parse_signal()?;
        let symbol = self.next_token();
        let comparator = Comparator::ALL.into_iter().find(|candidate| candidate.to_symbol() == symbol);
        let comparator = comparator.ok_or_else(|| build_syntax_error("<, >, ==, <= or >=", symbol))?;
        let number = self.next_token();
        let value = number.parse().ok().filter(|value: &f32| value.is_finite());
        let value = value.ok_or_else(|| build_syntax_error("a finite number", number))?;
        Ok(Comparison { signal, comparator, value })
    }

    fn parse_signal(&mut self) -> Result<Signal> {
        let name = self.next_token();
        if name.is_empty() {
            return Err(build_syntax_error("an input", name));
        }
        if !self.accept_token("(") {
            return Signal::parse(name, self.interface);
        }
        let call = format!("{name}({})", self.next_token());
        self.expect_closing_parenthesis()?;
        Signal::parse(&call, self.interface)
    }

    fn expect_closing_parenthesis(&mut self) -> Result<()> {
        if self.accept_token(")") { Ok(()) } else { Err(build_syntax_error("`)`", self.peek_token())) }
    }
}

fn build_syntax_error(description: &str, token: &str) -> Error {
    match token {
        "" => Error::Input(format!("expected {description}, but the condition ends")),
        _ => Error::Input(format!(
            "expected {description}, but found `{}`",
            check::truncate_middle(token, 100)
        )),
    }
}
