//! Sets of lanes.

use crate::form::cooperation::WARP;

/// The lanes that an instruction runs on together, or skips together.
pub(crate) const CHUNK: usize = 64;
/// The chunks of the largest tile, which holds the largest block of a kernel.
pub(crate) const MAX_CHUNKS: usize = 16;

/// Some of a tile's lanes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Mask {
    /// A bit for each chunk that holds a lane.
    chunks: u64,
    /// A word for each chunk, with a bit for each lane.
    words: [u64; MAX_CHUNKS],
}

/// The positions of a word's set bits, from the lowest.
#[derive(Clone, Copy)]
pub(crate) struct Bits(pub u64);

impl Iterator for Bits {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let position = (self.0 != 0).then_some(self.0.trailing_zeros() as usize);
        self.0 &= self.0.wrapping_sub(1);
        position
    }
}

impl Mask {
    pub const NONE: Self = Self { chunks: 0, words: [0; MAX_CHUNKS] };
    pub const FULL: Self = Self { chunks: (1 << MAX_CHUNKS) - 1, words: [u64::MAX; MAX_CHUNKS] };

    /// The first `count` lanes.
    pub fn first(count: usize) -> Self {
        let mut mask = Self { chunks: (1 << (count / CHUNK)) - 1, words: [0; MAX_CHUNKS] };
        mask.words[..count / CHUNK].fill(u64::MAX);
        mask.add(count / CHUNK, (1 << (count % CHUNK)) - 1);
        mask
    }

    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        self.chunks == 0
    }

    /// The chunks that hold a lane.
    #[inline(always)]
    pub(crate) fn chunks(&self) -> Bits {
        Bits(self.chunks)
    }

    /// The number of chunks up to the last that holds a lane.
    #[inline(always)]
    pub(crate) fn chunks_in_use(&self) -> usize {
        (u64::BITS - self.chunks.leading_zeros()) as usize
    }

    /// From the first lane to the last. There must be one.
    #[inline(always)]
    pub(crate) fn extent(&self) -> std::ops::Range<usize> {
        let [first, last] = [self.chunks.trailing_zeros() as usize, self.chunks_in_use() - 1];
        let [before, after] =
            [self.chunk(first).trailing_zeros(), self.chunk(last).leading_zeros()];
        first * CHUNK + before as usize..(last + 1) * CHUNK - after as usize
    }

    #[inline(always)]
    pub(crate) fn count(&self) -> usize {
        self.chunks().map(|chunk| self.chunk(chunk).count_ones() as usize).sum()
    }

    /// The lanes of one chunk.
    #[inline(always)]
    pub(crate) fn chunk(&self, chunk: usize) -> u64 {
        self.words[chunk % MAX_CHUNKS]
    }

    pub(crate) fn lanes(&self) -> impl Iterator<Item = usize> {
        self.chunks()
            .flat_map(|chunk| Bits(self.chunk(chunk)).map(move |lane| chunk * CHUNK + lane))
    }

    #[inline(always)]
    pub(crate) fn first_lane(&self) -> Option<usize> {
        self.chunks()
            .next()
            .map(|chunk| chunk * CHUNK + self.chunk(chunk).trailing_zeros() as usize)
    }

    pub(crate) fn of_warp(warp: usize, lanes: u32) -> Self {
        let mut mask = Self::NONE;
        mask.add_in_warp(warp, lanes);
        mask
    }

    #[inline(always)]
    pub(crate) fn add_in_warp(&mut self, warp: usize, lanes: u32) {
        self.add(warp * WARP / CHUNK, u64::from(lanes) << (warp * WARP % CHUNK));
    }

    /// Removes the lanes of one warp, and gives them.
    pub(crate) fn take_warp(&mut self, warp: usize) -> u32 {
        let (lanes, chunk) = (self.warp(warp), warp * WARP / CHUNK);
        self.words[chunk] ^= u64::from(lanes) << (warp * WARP % CHUNK);
        self.chunks &= !(u64::from(self.words[chunk] == 0) << chunk);
        lanes
    }

    /// The lanes of one warp.
    #[inline(always)]
    pub(crate) fn warp(&self, warp: usize) -> u32 {
        (self.chunk(warp * WARP / CHUNK) >> (warp * WARP % CHUNK)) as u32
    }

    /// Whether each warp has all of its lanes, or none.
    #[inline(always)]
    pub(crate) fn has_whole_warps(&self) -> bool {
        const FIRST_LANES: u64 = 1 << WARP | 1;
        let is_whole = |lanes: u64| (lanes & FIRST_LANES) * u64::from(u32::MAX) == lanes;
        self.chunks().all(|chunk| is_whole(self.chunk(chunk)))
    }

    /// The same for each warpgroup, which is two chunks.
    #[inline(always)]
    pub(crate) fn has_whole_warpgroups(&self) -> bool {
        self.chunks().all(|chunk| self.chunk(chunk) & self.chunk(chunk ^ 1) == u64::MAX)
    }

    /// The warps that hold a lane, each with its lanes.
    pub(crate) fn warps(&self) -> impl Iterator<Item = (usize, u32)> {
        (0..self.chunks_in_use() * CHUNK / WARP)
            .map(|warp| (warp, self.warp(warp)))
            .filter(|&(_, lanes)| lanes != 0)
    }

    pub(crate) fn contains(&self, lane: usize) -> bool {
        self.chunk(lane / CHUNK) >> (lane % CHUNK) & 1 == 1
    }

    pub(crate) fn insert(&mut self, lane: usize) {
        self.add(lane / CHUNK, 1 << (lane % CHUNK));
    }

    /// Adds some lanes of one chunk.
    #[inline(always)]
    pub(crate) fn add(&mut self, chunk: usize, lanes: u64) {
        self.words[chunk % MAX_CHUNKS] |= lanes;
        self.chunks |= u64::from(lanes != 0) << chunk;
    }

    #[inline(always)]
    pub(crate) fn is_within(&self, other: &Self) -> bool {
        (0..MAX_CHUNKS).fold(0, |beyond, i| beyond | self.words[i] & !other.words[i]) == 0
    }

    #[inline(always)]
    pub(crate) fn union(&self, other: &Self) -> Self {
        let words = std::array::from_fn(|i| self.words[i] | other.words[i]);
        Self { chunks: self.chunks | other.chunks, words }
    }

    #[inline(always)]
    pub(crate) fn without(&self, other: &Self) -> Self {
        Self::of_words(std::array::from_fn(|i| self.words[i] & !other.words[i]))
    }

    #[inline(always)]
    pub(crate) fn intersection(&self, other: &Self) -> Self {
        Self::of_words(std::array::from_fn(|i| self.words[i] & other.words[i]))
    }

    #[inline(always)]
    fn of_words(words: [u64; MAX_CHUNKS]) -> Self {
        let mut chunks = 0;
        for (chunk, &word) in words.iter().enumerate() {
            chunks |= u64::from(word != 0) << chunk;
        }
        Self { chunks, words }
    }
}

impl FromIterator<usize> for Mask {
    fn from_iter<I: IntoIterator<Item = usize>>(lanes: I) -> Self {
        let mut mask = Self::NONE;
        lanes.into_iter().for_each(|lane| mask.insert(lane));
        mask
    }
}

impl PartialEq for Mask {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        let gaps = || (0..MAX_CHUNKS).fold(0, |gaps, i| gaps | self.words[i] ^ other.words[i]);
        std::ptr::eq(self, other) || self.chunks == other.chunks && gaps() == 0
    }
}

/// For each lane of a chunk, all ones if its bit is set, and otherwise zero.
#[inline(always)]
pub(crate) fn spread(lanes: u64) -> [i32; CHUNK] {
    static BITS: [u32; 32] = {
        let (mut bits, mut position) = ([0; 32], 0);
        while position < 32 {
            bits[position] = 1 << position;
            position += 1;
        }
        bits
    };
    // Where the compiler sees through the table, it goes back to testing one bit at a time.
    let (bits, mut spread) = (std::hint::black_box(&BITS), [0; CHUNK]);
    for i in 0..32 {
        spread[i] = -i32::from(lanes as u32 & bits[i] != 0);
        spread[32 + i] = -i32::from((lanes >> 32) as u32 & bits[i] != 0);
    }
    spread
}

/// The lanes of a chunk in which a predicate is true.
#[inline(always)]
pub(crate) fn gather(predicates: &[u32; CHUNK]) -> u64 {
    let (mut low, mut high) = (0, 0);
    for i in 0..32 {
        low |= (predicates[i] & 1) << i;
        high |= (predicates[32 + i] & 1) << i;
    }
    u64::from(high) << 32 | u64::from(low)
}
