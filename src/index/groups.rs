//! The external index: rows dealt into partitions by the hash of their key, and read back key by key.

use std::hash::{BuildHasher, Hasher};
use std::sync::LazyLock;

use crate::error::Result;
use crate::short::{self, Append};
use crate::source::RowId;
use crate::spill::{Ranges, Sorted, Sorter, Workspace, framing};

/// A row as the index sees it. The body is whatever its owner needs in order to decide.
#[derive(Clone, Copy, Default)]
pub struct KeyedRow<'a> {
    pub key: &'a [u8],
    pub id: RowId,
    pub body: &'a [u8],
}

pub trait RowSink {
    fn push(&mut self, row: KeyedRow) -> Result<()>;
}

/// Gets the rows of one key in file order, left before right, and then `end`; or a key's only row as
/// `alone`. Keys come in no useful order.
pub trait GroupWalker: Send {
    fn row(&mut self, row: KeyedRow) -> Result<()>;
    fn end(&mut self) -> Result<()>;

    /// Stands for both, if no other row has the key.
    fn alone(&mut self, row: KeyedRow) -> Result<()> {
        self.row(row).and_then(|()| self.end())
    }
}

/// Seeded anew in each process, so that no input collides twice. It never decides the order of a result.
#[derive(Clone)]
pub(super) struct KeyHasher(foldhash::quality::FoldHasher<'static>);

impl KeyHasher {
    pub fn new() -> KeyHasher {
        static SEEDS: LazyLock<foldhash::quality::RandomState> = LazyLock::new(Default::default);
        KeyHasher(SEEDS.build_hasher())
    }

    #[inline(always)]
    pub fn hash(&self, key: &[u8]) -> u64 {
        let mut hasher = self.0.clone();
        hasher.write(key);
        hasher.finish()
    }
}

/// One worker's way into the partitions.
pub struct Groups<'w>(Sorter<'w>, KeyHasher);

impl<'w> Groups<'w> {
    /// How many partitions suit about this many bytes.
    pub fn partitions_for(workspace: &Workspace, bytes: u64) -> usize {
        let requested = workspace.resources.partition_count.map(|count| count.clamp(1, workspace.budget.parts_max));
        requested.unwrap_or_else(|| workspace.parts_for(bytes))
    }

    pub fn new(workspace: &'w Workspace, partitions: usize) -> Groups<'w> {
        Groups(Sorter::new(workspace, Ranges::new(0, u64::MAX, partitions)), KeyHasher::new())
    }

    #[inline(always)]
    pub(super) fn push_hashed(&mut self, hash: u64, row: KeyedRow) -> Result<()> {
        let bytes = framing::length_bytes(row.key.len()) + row.key.len() + size_of::<RowId>() + row.body.len();
        self.0.push_with(
            hash,
            bytes,
            #[inline(always)]
            |out| {
                framing::put_length(out, row.key.len());
                out.append_short(row.key);
                out.append_array(row.id.0.to_be_bytes());
                out.append_short(row.body);
            },
        )
    }

    /// Takes every worker's rows through the walkers, as the stage of this name.
    pub fn walk<W: GroupWalker>(
        stage: &'static str,
        all: impl IntoIterator<Item = Groups<'w>>,
        workspace: &'w Workspace,
        walkers: &mut [W],
    ) -> Result<()> {
        let sorted = Sorted::from_sorters(all.into_iter().map(|groups| groups.0))?;
        workspace.progress.begin(stage, None, sorted.records());
        sorted.for_each_part(workspace, walkers, |walker, part| {
            // The first record of a key is held back until the next one shows whether it is alone.
            let (mut first_hash, mut first, mut has_company) = (None, Vec::new(), false);
            let finish = |walker: &mut W, first: &[u8], has_company| match has_company {
                true => walker.end(),
                false => walker.alone(decode(first)),
            };
            part.for_each(|hash, record| {
                if first_hash == Some(hash) && short::equal(decode(&first).key, decode(record).key) {
                    if !std::mem::replace(&mut has_company, true) {
                        walker.row(decode(&first))?;
                    }
                    return walker.row(decode(record));
                }
                if first_hash.replace(hash).is_some() {
                    finish(walker, &first, std::mem::take(&mut has_company))?;
                }
                first.clear();
                first.append_short(record);
                Ok(())
            })?;
            first_hash.map_or(Ok(()), |_| finish(walker, &first, has_company))
        })
    }
}

impl RowSink for Groups<'_> {
    #[inline(always)]
    fn push(&mut self, row: KeyedRow) -> Result<()> {
        self.push_hashed(self.1.hash(row.key), row)
    }
}

#[inline(always)]
fn decode(record: &[u8]) -> KeyedRow<'_> {
    let (key_bytes, rest) = framing::take_length(record).expect("the record was written by `push_hashed`");
    let (key, rest) = rest.split_at(key_bytes);
    let (id, body) = rest.split_first_chunk().expect("an id follows the key");
    KeyedRow { key, id: RowId(u64::from_be_bytes(*id)), body }
}
