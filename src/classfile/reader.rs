//! A bounds-checked cursor over big-endian data.

use super::PoolIndex;

/// Every read gives `None` if the data ends first.
#[derive(Clone, Copy, Debug)]
pub struct Reader<'a> {
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Reader { rest: bytes }
    }

    /// A reader that starts at `offset`, and is empty if that lies past the end.
    #[inline]
    pub fn at(bytes: &'a [u8], offset: usize) -> Self {
        Reader { rest: bytes.get(offset..).unwrap_or_default() }
    }

    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    #[inline]
    pub fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.rest.split_off(..length)
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (head, rest) = self.rest.split_first_chunk()?;
        self.rest = rest;
        Some(*head)
    }

    #[inline]
    pub fn u8(&mut self) -> Option<u8> {
        self.array().map(u8::from_be_bytes)
    }

    #[inline]
    pub fn u16(&mut self) -> Option<u16> {
        self.array().map(u16::from_be_bytes)
    }

    #[inline]
    pub fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_be_bytes)
    }

    #[inline]
    pub fn index(&mut self) -> Option<PoolIndex> {
        self.u16().map(PoolIndex)
    }

    /// What [`Writer::bytes`](super::Writer::bytes) wrote.
    #[inline]
    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.u32()?;
        self.take(length as usize)
    }

    /// What [`Writer::list`](super::Writer::list) wrote.
    #[inline]
    pub fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let count = self.u32()? as usize;
        let mut items = Vec::with_capacity(count.min(self.rest.len()));
        for _ in 0..count {
            items.push(read(self)?);
        }
        Some(items)
    }

    /// `count` rows of `N` 16-bit columns.
    #[inline]
    pub(super) fn rows<const N: usize>(&mut self, count: usize) -> Option<Table<'a, N>> {
        let (columns, _) = self.take(count * N * 2)?.as_chunks();
        Some(Table(columns.as_chunks().0))
    }

    /// A 16-bit count, and then that many rows.
    #[inline]
    pub(super) fn table<const N: usize>(&mut self) -> Option<Table<'a, N>> {
        let count = self.u16()?;
        self.rows(count.into())
    }
}

/// Rows of `N` 16-bit columns: the shape of most attributes.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Table<'a, const N: usize>(&'a [[[u8; 2]; N]]);

impl<'a, const N: usize> Table<'a, N> {
    /// The counted table that starts `bytes`; empty if those are absent or cut short.
    pub fn of(bytes: Option<&'a [u8]>) -> Self {
        bytes.and_then(|bytes| Reader::new(bytes).table()).unwrap_or_default()
    }

    pub fn iter(self) -> impl ExactSizeIterator<Item = [u16; N]> + Clone + use<'a, N> {
        self.0.iter().map(|row| row.map(u16::from_be_bytes))
    }
}

impl<'a> Table<'a, 1> {
    pub fn indices(self) -> impl ExactSizeIterator<Item = PoolIndex> + Clone + use<'a> {
        self.iter().map(|[index]| PoolIndex(index))
    }
}
