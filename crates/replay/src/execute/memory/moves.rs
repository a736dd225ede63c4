//! The copies that bring each lane's *row* of bytes from its location in memory, or take it there.

use mufu::Backend;

use crate::execute::tile::mask::CHUNK;

/// The lanes of a vector on most hosts.
const GROUP: usize = 8;

/// The neighbours in a move with a stride, and the strides that have one, as in an array of small structures.
const STRIDED: usize = 16;
const STRIDES: [usize; 4] = [2, 3, 4, 8];

/// Each list is of moves of so many lanes.
#[derive(Default)]
pub(crate) struct Moves {
    /// Neighbours that go to neighbouring locations.
    chunks: Vec<Move>,
    groups: Vec<Move>,
    /// Neighbours that all go to one location.
    uniform_chunks: Vec<Move>,
    uniform_groups: Vec<Move>,
    /// By the index of their stride.
    strided: [Vec<Move>; STRIDES.len()],
    /// Neighbours that go anywhere, by the first of them.
    scattered_groups: Vec<(u32, [u32; GROUP])>,
    singles: Vec<Move>,
}

/// The first lane, and its location in rows from the lowest.
#[derive(Clone, Copy)]
struct Move(u32, u32);

/// Calls a method for the size of a row.
macro_rules! by_size {
    ($backend:ident, $size:ident, $self:ident.$method:ident($from:ident, $to:ident)) => {
        by_size!($backend, $size, $self.$method($from, $to), 4 8 16 2 1 32)
    };
    ($backend:ident, $size:ident, $self:ident.$method:ident($from:ident, $to:ident), $($each:literal)+) => {
        match $size {
            $($each => $backend.vectorize(
                #[inline(always)]
                move || $self.$method::<$each>($from.as_chunks().0, $to.as_chunks_mut().0),
            ),)+
            _ => unreachable!("no access has that size"),
        }
    };
}

impl Moves {
    /// For some lanes in their order, each with its location.
    pub fn of(listed: &[(usize, usize)]) -> Self {
        let (mut moves, last) =
            (Self::default(), listed.iter().map(|&(_, location)| location).max().unwrap_or(0));
        for neighbours in listed.chunk_by(|a, b| a.0 + 1 == b.0) {
            let mut done = 0;
            while done < neighbours.len() {
                done += moves.add_longest(neighbours, done, last);
            }
        }
        moves
    }

    /// Adds a move for the neighbours from an index on, and tells how many of those it serves. No place is beyond `last`.
    fn add_longest(&mut self, neighbours: &[(usize, usize)], index: usize, last: usize) -> usize {
        let rises = |start: usize, count: usize, step: usize| {
            let own = neighbours.get(start..start + count);
            own.is_some_and(|own| own.is_sorted_by(|a, b| a.1 + step == b.1))
        };
        let at = |index: usize| Move(neighbours[index].0 as u32, neighbours[index].1 as u32);
        for (list, count, step) in [
            (&mut self.chunks, CHUNK, 1),
            (&mut self.uniform_chunks, CHUNK, 0),
            (&mut self.groups, GROUP, 1),
            (&mut self.uniform_groups, GROUP, 0),
        ] {
            if rises(index, count, step) {
                list.push(at(index));
                return count;
            }
        }
        let fits = |stride: &usize| {
            rises(index, STRIDED, *stride) && neighbours[index].1 + STRIDED * stride <= last + 1
        };
        if let Some(stride) = STRIDES.iter().position(fits) {
            self.strided[stride].push(at(index));
            return STRIDED;
        }
        // The end of a run can go with lanes that have been served already.
        let left = (1..GROUP).take_while(|&count| rises(index, count, 1)).count();
        if let Some(start) =
            (index + left).checked_sub(GROUP).filter(|&start| rises(start, GROUP, 1))
        {
            self.groups.push(at(start));
            return left;
        }
        let starts_a_run = |start| rises(start, GROUP, 1) || rises(start, GROUP, 0);
        if index + GROUP > neighbours.len() || (index + 1..index + GROUP).any(starts_a_run) {
            self.singles.push(at(index));
            return 1;
        }
        self.scattered_groups.push((at(index).0, std::array::from_fn(|i| at(index + i).1)));
        GROUP
    }

    #[inline(always)]
    pub fn are_of_whole_chunks(&self) -> bool {
        self.groups.is_empty()
            && self.singles.is_empty()
            && self.chunks.first().is_some_and(|first| (first.0 as usize).is_multiple_of(CHUNK))
    }

    /// Fills the lanes' rows of `size` bytes, and leaves those of other lanes as they are.
    pub fn get(&self, backend: Backend, size: usize, locations: &[u8], rows: &mut [u8]) {
        by_size!(backend, size, self.get_sized(locations, rows))
    }

    /// The other way. No two lanes may have the same location.
    pub fn put(&self, backend: Backend, size: usize, rows: &[u8], locations: &mut [u8]) {
        by_size!(backend, size, self.put_sized(rows, locations))
    }

    #[inline(always)]
    fn get_sized<const SIZE: usize>(&self, locations: &[[u8; SIZE]], rows: &mut [[u8; SIZE]]) {
        for &Move(lane, location) in &self.chunks {
            *run_mut::<_, CHUNK>(rows, lane) = *run(locations, location);
        }
        for &Move(lane, location) in &self.groups {
            *run_mut::<_, GROUP>(rows, lane) = *run(locations, location);
        }
        for &Move(lane, location) in &self.uniform_chunks {
            *run_mut(rows, lane) = [locations[location as usize]; CHUNK];
        }
        for &Move(lane, location) in &self.uniform_groups {
            *run_mut(rows, lane) = [locations[location as usize]; GROUP];
        }
        get_strided::<SIZE, { STRIDES[0] }>(&self.strided[0], locations, rows);
        get_strided::<SIZE, { STRIDES[1] }>(&self.strided[1], locations, rows);
        get_strided::<SIZE, { STRIDES[2] }>(&self.strided[2], locations, rows);
        get_strided::<SIZE, { STRIDES[3] }>(&self.strided[3], locations, rows);
        for (lane, own) in &self.scattered_groups {
            for (row, &location) in run_mut::<_, GROUP>(rows, *lane).iter_mut().zip(own) {
                *row = locations[location as usize];
            }
        }
        for &Move(lane, location) in &self.singles {
            rows[lane as usize] = locations[location as usize];
        }
    }

    #[inline(always)]
    fn put_sized<const SIZE: usize>(&self, rows: &[[u8; SIZE]], locations: &mut [[u8; SIZE]]) {
        for &Move(lane, location) in &self.chunks {
            *run_mut::<_, CHUNK>(locations, location) = *run(rows, lane);
        }
        for &Move(lane, location) in &self.groups {
            *run_mut::<_, GROUP>(locations, location) = *run(rows, lane);
        }
        put_strided::<SIZE, { STRIDES[0] }>(&self.strided[0], rows, locations);
        put_strided::<SIZE, { STRIDES[1] }>(&self.strided[1], rows, locations);
        put_strided::<SIZE, { STRIDES[2] }>(&self.strided[2], rows, locations);
        put_strided::<SIZE, { STRIDES[3] }>(&self.strided[3], rows, locations);
        for (lane, own) in &self.scattered_groups {
            for (&row, &location) in run::<_, GROUP>(rows, *lane).iter().zip(own) {
                locations[location as usize] = row;
            }
        }
        for &Move(lane, location) in &self.singles {
            locations[location as usize] = rows[lane as usize];
        }
    }
}

#[inline(always)]
fn get_strided<const SIZE: usize, const STRIDE: usize>(
    moves: &[Move],
    locations: &[[u8; SIZE]],
    rows: &mut [[u8; SIZE]],
) {
    for &Move(lane, location) in moves {
        let from = run::<_, STRIDED>(locations[location as usize..].as_chunks::<STRIDE>().0, 0);
        for (row, own) in run_mut::<_, STRIDED>(rows, lane).iter_mut().zip(from) {
            *row = own[0];
        }
    }
}

#[inline(always)]
fn put_strided<const SIZE: usize, const STRIDE: usize>(
    moves: &[Move],
    rows: &[[u8; SIZE]],
    locations: &mut [[u8; SIZE]],
) {
    for &Move(lane, location) in moves {
        let to =
            run_mut::<_, STRIDED>(locations[location as usize..].as_chunks_mut::<STRIDE>().0, 0);
        for (row, own) in run::<_, STRIDED>(rows, lane).iter().zip(to) {
            own[0] = *row;
        }
    }
}

#[inline(always)]
fn run<T, const COUNT: usize>(all: &[T], first: u32) -> &[T; COUNT] {
    all[first as usize..first as usize + COUNT].try_into().expect("it has that length")
}

#[inline(always)]
fn run_mut<T, const COUNT: usize>(all: &mut [T], first: u32) -> &mut [T; COUNT] {
    (&mut all[first as usize..first as usize + COUNT]).try_into().expect("it has that length")
}

/// At the size of a journal, a loop of vectors is quicker than `memcpy`. The `black_box` keeps it one.
#[inline(always)]
pub(crate) fn copy(to: &mut [u8], from: &[u8]) {
    let ((to, to_rest), (from, from_rest)) = (to.as_chunks_mut::<256>(), from.as_chunks());
    for (to, from) in to.iter_mut().zip(from) {
        *to = *std::hint::black_box(from);
    }
    to_rest.copy_from_slice(from_rest);
}
