//! A short list for each of a routine's values.

use std::ops::Index;

use super::program::Value;

/// All the lists share one allocation. With one each, the allocator's time for a value would grow
/// with the size of the program.
pub(crate) struct Lists<T> {
    /// Where each value's list starts in `items`, and then where the last one ends.
    starts: Vec<usize>,
    items: Vec<T>,
}

impl<T: Copy> Lists<T> {
    /// The lists of `count` values, from each item and its value. Items keep their order.
    pub fn of(count: usize, entries: &[(Value, T)]) -> Self {
        let mut starts = vec![0; count + 1];
        entries.iter().for_each(|&(value, _)| starts[value] += 1);
        // Each start begins at its list's end, and moves back as the list fills.
        (0..count).for_each(|value| starts[value + 1] += starts[value]);
        let mut items: Vec<T> = entries.iter().map(|&(_, item)| item).collect();
        for &(value, item) in entries.iter().rev() {
            starts[value] -= 1;
            items[starts[value]] = item;
        }
        Self { starts, items }
    }
}

impl Lists<Value> {
    /// For each value, whether it is one of the `starts`, or is in the list of one that is reached.
    pub fn reached_from(&self, mut starts: Vec<Value>) -> Vec<bool> {
        let mut is_reached = vec![false; self.starts.len() - 1];
        while let Some(value) = starts.pop() {
            if !std::mem::replace(&mut is_reached[value], true) {
                starts.extend(&self[value]);
            }
        }
        is_reached
    }
}

impl<T> Index<Value> for Lists<T> {
    type Output = [T];

    fn index(&self, value: Value) -> &[T] {
        &self.items[self.starts[value]..self.starts[value + 1]]
    }
}

#[cfg(test)]
mod tests {
    use super::Lists;

    #[test]
    fn each_value_has_its_own_items_in_order() {
        let lists = Lists::of(5, &[(3, 'a'), (1, 'b'), (3, 'c'), (1, 'd'), (3, 'e')]);
        let text = [0, 1, 2, 3, 4].map(|value| String::from_iter(&lists[value]));
        assert_eq!(text, ["", "bd", "", "ace", ""]);
    }
}
