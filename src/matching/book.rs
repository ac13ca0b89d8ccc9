//! The sources of a pair job, opened and bound to their rules.

use std::path::Path;

use super::plan::{PairPlan, SourcePlan};
use super::reader::RowReader;
use crate::error::{Error, Result};
use crate::rules::transaction::TransactionReader;
use crate::rules::{Cleanup, JobKind, RuleContext, Rules};
use crate::source::{RowId, Source, SourceRequest, Wanted};
use crate::spill::Workspace;
use crate::value::NameMatch;

/// The input files of a pair, opened and with their headers checked. No row has been read yet.
pub struct Books<'w> {
    pub(crate) workspace: &'w Workspace,
    pub(crate) plan: PairPlan,
    /// The left source, then each counterpart.
    pub(crate) books: Vec<Book>,
    /// The first id of each counterpart.
    right_starts: Vec<RowId>,
}

pub(crate) struct Book {
    pub plan: SourcePlan,
    pub source: Source,
    rules: Option<Rules>,
    transactions: TransactionReader,
    /// The file's columns that rules and transactions look at.
    pub reads: Vec<usize>,
    /// The file's columns and the generated ones.
    pub width: usize,
}

impl<'w> Books<'w> {
    /// Finds the files of `plan`, unpacks those that need it, and reads their headers.
    pub fn open(plan: &PairPlan, workspace: &'w Workspace) -> Result<Books<'w>> {
        let plans = || std::iter::once(&plan.left).chain(&plan.rights);
        let sources = Source::open_all(&plans().map(request).collect::<Vec<_>>(), workspace)?;
        let books: Vec<_> =
            plans().zip(sources).map(|(plan, source)| Book::new(plan, source)).collect::<Result<_>>()?;
        let right_starts = books[1..].iter().map(|book| book.source.first_id()).collect();
        Ok(Books { workspace, plan: plan.clone(), books, right_starts })
    }

    /// Opens one source on its own, to [`list`](Books::list) its rows.
    pub fn open_source(source: &SourcePlan, workspace: &'w Workspace) -> Result<Books<'w>> {
        let (name, left, as_written) = (source.name.clone(), source.clone(), Default::default());
        Books::open(&PairPlan { name, left, rights: vec![], passes: vec![], result_mode: None, as_written }, workspace)
    }

    /// Each input file with the name of its source, left first.
    pub fn paths(&self) -> impl Iterator<Item = (&str, &Path)> {
        self.books.iter().flat_map(|book| book.source.paths().map(|path| (book.source.name(), path)))
    }

    /// What the rules have to say about the columns that they found.
    pub fn warnings(&self) -> impl Iterator<Item = &String> {
        self.books.iter().flat_map(|book| &book.rules).flat_map(Rules::warnings)
    }

    /// Fails if an input's size or time has changed since it was opened.
    pub fn check_unchanged(&self) -> Result<()> {
        self.books.iter().try_for_each(|book| book.source.check_unchanged())
    }

    /// The position of the source that holds `id`.
    #[inline]
    pub(crate) fn position_of(&self, id: RowId) -> usize {
        self.right_starts.iter().take_while(|&&start| start <= id).count()
    }
}

fn request(plan: &SourcePlan) -> SourceRequest<'_> {
    let generated = plan.rules.generated_columns();
    let is_read = |name: &str| !generated.iter().any(|column| NameMatch::AnyCase.fits(name, column));
    let of_parser = plan.transaction.named_columns().into_iter().filter(|(_, name)| is_read(name));
    let of_parser = of_parser.map(|(key, name)| (format!("sources.{}.parser.{key}", plan.name), name.to_owned()));
    let of_rules = plan.rules.named_columns().into_iter().map(|name| (format!("sources.{}", plan.name), name));
    let wanted =
        Wanted { required: of_parser.chain(of_rules).collect(), expected: vec![], matching: NameMatch::AnyCase };
    SourceRequest { name: &plan.name, files: &plan.files, settings: &plan.file_settings, wanted }
}

impl Book {
    fn new(plan: &SourcePlan, source: Source) -> Result<Book> {
        let within_source = |error: Error| error.within(format_args!("sources.{}", plan.name));
        let amounts = plan.transaction.amount_format;
        let context = RuleContext { job: JobKind::Pair, amounts, cleanup: Cleanup::default() };
        let rules = (!plan.rules.is_empty()).then(|| Rules::compile(&plan.rules, source.columns(), context));
        let mut rules = rules.transpose().map_err(within_source)?;
        let columns = rules.as_ref().map_or(source.columns(), Rules::columns);
        let transactions = TransactionReader::new(&plan.transaction, columns).map_err(within_source)?;

        let mut reads: Vec<usize> =
            transactions.reads(true).iter().chain(rules.iter().flat_map(Rules::reads)).copied().collect();
        reads.retain(|&column| column < source.columns().names().len());
        reads.sort_unstable();
        reads.dedup();
        let width = columns.names().len();
        rules.iter_mut().for_each(|rules| rules.guard_ids(transactions.id_columns()));
        Ok(Book { plan: plan.clone(), source, rules, transactions, reads, width })
    }

    pub fn reader(&self) -> RowReader<'_> {
        RowReader::new(self, self.rules.clone(), self.transactions.clone())
    }
}
