//! A queue for the few items that wait at one instant.

use std::collections::VecDeque;

/// First in, first out. It seldom holds more than one item, so that one has a place of its own.
pub(super) struct SmallQueue<T> {
    front: Option<T>,
    rest: VecDeque<T>,
}

impl<T> Default for SmallQueue<T> {
    fn default() -> Self {
        Self { front: None, rest: VecDeque::new() }
    }
}

impl<T: Copy> SmallQueue<T> {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.front.is_none()
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        usize::from(self.front.is_some()) + self.rest.len()
    }

    #[inline(always)]
    pub fn push(&mut self, item: T) {
        match self.front {
            None => self.front = Some(item),
            Some(_) => self.push_behind(item),
        }
    }

    #[inline(never)]
    fn push_behind(&mut self, item: T) {
        self.rest.push_back(item);
    }

    #[inline(always)]
    pub fn front(&self) -> Option<T> {
        self.front
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<T> {
        let item = self.front?;
        self.front = self.rest.pop_front();
        Some(item)
    }

    /// Removes the item at `index`, and puts the last one in its place.
    pub fn swap_remove(&mut self, index: usize) -> Option<T> {
        match index.checked_sub(1) {
            Some(index) => self.rest.swap_remove_back(index),
            None => std::mem::replace(&mut self.front, self.rest.pop_back()),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = T> {
        self.front.into_iter().chain(self.rest.iter().copied())
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&T) -> bool) {
        self.rest.retain(&mut keep);
        self.front = self.front.filter(keep).or_else(|| self.rest.pop_front());
    }
}
