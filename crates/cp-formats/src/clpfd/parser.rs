//! From tokens to terms, by operator priority. Its stack is a vector, so no text can overflow it.

use super::lexer::{Lexer, Token, is_name_char, no_value};
use super::operators::{self, COMMA, Operator};
use super::terms::{CONS, Term, Terms};
use super::{Fault, Reading, advice, fault, search};
use std::borrow::Cow;

/// How many brackets and operators may wait for their ends. The deepest model prints within this.
const MAX_OPEN: usize = 4096;

pub(super) struct Parsed<'s> {
    pub(super) terms: Terms<'s>,
    pub(super) goal: Term,
    /// The terms of the `%!` lines.
    pub(super) directives: Vec<Term>,
}

#[derive(Clone, Copy)]
enum Open {
    Operator {
        name: u32,
        operator: Operator,
    },
    Parenthesis,
    Braces,
    /// `base` is where the first argument or item is among the operands.
    Arguments {
        name: u32,
        base: usize,
    },
    List {
        base: usize,
        has_tail: bool,
    },
}

struct Parser<'s, 't> {
    lexer: Lexer<'s>,
    terms: &'t mut Terms<'s>,
    open: Vec<(u32, Open)>,
    operands: Vec<Term>,
    /// The priority of the last operand.
    priority: u16,
}

pub(super) fn parse(text: &str) -> Reading<Parsed<'_>> {
    let mut terms = Terms::default();
    let mut parser = Parser::new(Lexer::new(text, 0), &mut terms);
    let goal = parser.goal()?;
    let goal_end = parser.lexer.offset() as usize;
    parser.expect_end()?;
    let mut directives = Vec::new();
    for line in parser.lexer.marked {
        // Prolog's documentation comments have the same mark, but stand before their code.
        let comment = text[line.clone()].trim_start();
        let (name, rest) = comment.split_at(comment.find(|c| !is_name_char(c)).unwrap_or(0));
        let ours = search::DIRECTIVES.contains(&name) || line.start > goal_end && !name.is_empty();
        if ours && rest.starts_with('(') {
            let mut parser = Parser::new(Lexer::new(&text[..line.end], line.start), &mut terms);
            directives.push(parser.term()?);
            parser.expect_end()?;
        }
    }
    if let Some(numeral) = terms.first_numeral.filter(|_| !terms.has_name("weight")) {
        return fault(numeral.at(), no_value(terms.numeral_text(numeral).unwrap_or_default()));
    }
    Ok(Parsed { terms, goal, directives })
}

impl<'s, 't> Parser<'s, 't> {
    fn new(lexer: Lexer<'s>, terms: &'t mut Terms<'s>) -> Self {
        Self { lexer, terms, open: Vec::new(), operands: Vec::new(), priority: 0 }
    }

    /// The first term that does not just load a library.
    fn goal(&mut self) -> Reading<Term> {
        loop {
            let (at, first) = self.lexer.next()?;
            match first {
                Token::End => return fault(at, "there is no goal here"),
                Token::Atom("?-" | ":-") => {}
                _ => self.lexer.rewind(at),
            }
            let term = self.term()?;
            match self.terms.functor(term) {
                Some(("use_module", [_])) => {}
                _ if first == Token::Atom(":-") => return fault(at, advice::CLAUSE),
                _ => return Ok(term),
            }
        }
    }

    fn expect_end(&mut self) -> Reading<()> {
        let (start, mut token) = self.lexer.next()?;
        let mut at = start;
        if token == Token::End {
            return Ok(());
        }
        // Facts may come before the clause that shows the text to be a program.
        while !matches!(token, Token::End | Token::Atom(":-" | "-->")) {
            (at, token) = self.lexer.next().unwrap_or((at, Token::End));
        }
        match token {
            Token::End => fault(start, "text follows the full stop: join goals with commas"),
            _ => fault(at, advice::CLAUSE),
        }
    }

    /// A term and its full stop.
    fn term(&mut self) -> Reading<Term> {
        loop {
            while !self.operand()? {
                if let Some(&(at, _)) = self.open.get(MAX_OPEN) {
                    return fault(at, format!("this is nested more than {MAX_OPEN} levels deep"));
                }
            }
            if self.after_operand()? {
                return Ok(self.pop());
            }
        }
    }

    fn pop(&mut self) -> Term {
        self.operands.pop().expect("an operand was read before this token")
    }

    /// Reads one token where a term must start, and says whether it is a whole operand.
    fn operand(&mut self) -> Reading<bool> {
        let (at, token) = self.lexer.next()?;
        let base = self.operands.len();
        let term = match token {
            Token::Variable(name) => self.terms.variable(at, name),
            Token::Magnitude(magnitude) => self.integer(at, magnitude.into()),
            Token::Numeral(text) => self.terms.numeral(at, text.into()),
            Token::Atom("-") if self.lexer.touching().is_some_and(|c| c.is_ascii_digit()) => {
                match self.lexer.next()?.1 {
                    Token::Magnitude(magnitude) => self.integer(at, -i128::from(magnitude)),
                    Token::Numeral(text) => self.terms.numeral(at, format!("-{text}").into()),
                    _ => unreachable!("a digit starts a number"),
                }
            }
            Token::Atom("...") => return fault(at, advice::ABBREVIATED),
            Token::Atom(name @ "\\+") => return fault(at, advice::operator(name)),
            Token::Atom(name) => return self.named(at, operators::prefix(name), name.into()),
            Token::Quoted(name) => return self.named(at, None, name),
            Token::Punctuation(b'[') if self.lexer.upcoming()? == Some(']') => {
                self.lexer.next()?;
                self.terms.list(at, &[])
            }
            Token::Punctuation(b'[') => {
                return self.begin(at, Open::List { base, has_tail: false });
            }
            Token::Punctuation(b'(') => return self.begin(at, Open::Parenthesis),
            Token::Punctuation(b'{') => return self.begin(at, Open::Braces),
            Token::Punctuation(mark) => {
                return fault(at, format!("expected a term before `{}`", char::from(mark)));
            }
            Token::FullStop => return fault(at, "expected a term before the full stop"),
            Token::End => return fault(at, "the text ends where a term should follow"),
        };
        self.push(term);
        Ok(true)
    }

    fn integer(&mut self, at: u32, value: i128) -> Term {
        match i64::try_from(value) {
            Ok(value) => Term::Int { at, value },
            Err(_) => self.terms.numeral(at, value.to_string().into()),
        }
    }

    fn push(&mut self, term: Term) {
        self.operands.push(term);
        self.priority = 0;
    }

    fn begin(&mut self, at: u32, open: Open) -> Reading<bool> {
        self.open.push((at, open));
        Ok(false)
    }

    /// A name starts a compound, or is a prefix operator, or is an atom.
    fn named(&mut self, at: u32, prefix: Option<Operator>, name: Cow<'s, str>) -> Reading<bool> {
        let name = self.terms.intern(name);
        if self.lexer.touching() == Some(b'(') {
            self.lexer.next()?;
            return self.begin(at, Open::Arguments { name, base: self.operands.len() });
        }
        if let Some(operator) = prefix
            && !matches!(self.lexer.upcoming()?, Some(',' | ')' | ']' | '|'))
        {
            return self.begin(at, Open::Operator { name, operator });
        }
        let atom = self.terms.compound(at, name, &[]);
        self.push(atom);
        Ok(true)
    }

    /// Reads on until another operand must come, or until the full stop, which it reports.
    fn after_operand(&mut self) -> Reading<bool> {
        loop {
            let (at, token) = self.lexer.next()?;
            match token {
                Token::Atom(name) => {
                    let operator = operators::infix(name);
                    let operator =
                        operator.ok_or_else(|| Fault::new(at, advice::operator(name)))?;
                    self.infix(at, name, operator)?;
                }
                Token::Punctuation(mark @ (b',' | b'|')) => self.separate(at, mark)?,
                Token::Punctuation(mark @ (b')' | b']' | b'}')) => {
                    self.close(at, mark)?;
                    continue;
                }
                Token::Punctuation(b';') => return fault(at, advice::operator(";")),
                Token::FullStop | Token::End => {
                    self.reduce(u16::MAX)?;
                    return match self.open.last() {
                        Some(&(start, _)) => fault(start, "this bracket is never closed"),
                        None if token == Token::End => fault(at, "the full stop is missing"),
                        None => Ok(true),
                    };
                }
                _ => return fault(at, "expected an operator or a comma before this"),
            }
            return Ok(false);
        }
    }

    fn infix(&mut self, at: u32, name: &'s str, operator: Operator) -> Reading<()> {
        self.reduce(operator.left.unwrap_or(0))?;
        let name = self.terms.intern(name.into());
        self.open.push((at, Open::Operator { name, operator }));
        Ok(())
    }

    /// Applies the waiting operators whose priority is at most `limit`.
    fn reduce(&mut self, limit: u16) -> Reading<()> {
        while let Some(&(at, Open::Operator { name, operator })) = self.open.last()
            && operator.priority <= limit
        {
            let right = self.pop();
            if self.priority > operator.right {
                return fault(right.at(), "the operators' priorities clash here: add brackets");
            }
            let term = match operator.left.map(|_| self.pop()) {
                Some(left) => self.terms.compound(at, name, &[left, right]),
                None => self.terms.compound(at, name, &[right]),
            };
            self.open.pop();
            self.operands.push(term);
            self.priority = operator.priority;
        }
        Ok(())
    }

    fn separate(&mut self, at: u32, mark: u8) -> Reading<()> {
        self.reduce(COMMA.priority)?;
        match (self.open.last_mut().map(|open| &mut open.1), mark) {
            (Some(Open::List { has_tail: true, .. }), _) => {
                return fault(at, "expected `]` after the list's tail");
            }
            (Some(Open::List { has_tail, .. }), _) => *has_tail = mark == b'|',
            (_, b'|') => return fault(at, advice::operator(";")),
            (Some(Open::Arguments { .. }), _) => {}
            _ => self.infix(at, ",", COMMA)?,
        }
        Ok(())
    }

    fn close(&mut self, at: u32, mark: u8) -> Reading<()> {
        self.reduce(u16::MAX)?;
        let term = match (self.open.pop(), mark) {
            (Some((_, Open::Parenthesis)), b')') => self.pop(),
            (Some((start, Open::Braces)), b'}') => {
                let (name, inner) = (self.terms.intern("{}".into()), self.pop());
                self.terms.compound(start, name, &[inner])
            }
            (Some((start, Open::Arguments { name, base })), b')') => {
                if self.operands.len() - base > u16::MAX.into() {
                    return fault(start, "this has more than 65535 arguments");
                }
                self.terms.compound(start, name, self.operands.drain(base..).as_slice())
            }
            (Some((start, Open::List { base, has_tail: false })), b']') => {
                self.terms.list(start, self.operands.drain(base..).as_slice())
            }
            (Some((start, Open::List { base, .. })), b']') => {
                let (cons, tail) = (self.terms.intern(CONS.into()), self.pop());
                let heads = self.operands.drain(base..).rev();
                heads.fold(tail, |tail, head| self.terms.compound(start, cons, &[head, tail]))
            }
            (Some((_, Open::List { .. })), _) => return fault(at, "expected `]`"),
            (Some((_, Open::Braces)), _) => return fault(at, "expected `}`"),
            (Some(_), _) => return fault(at, "expected `)`"),
            (None, _) => return fault(at, "this bracket closes nothing"),
        };
        self.push(term);
        Ok(())
    }
}
