//! Reusable slots, so that a run allocates nothing once the buffers have grown.

use std::ops::{Index, IndexMut};

/// Items with small ids. A freed item keeps its contents, and so its buffers, for its next user.
///
/// Which id an item gets depends on earlier runs, so nothing that a user sees may depend on it.
pub(super) struct Pool<T> {
    items: Vec<T>,
    free: Vec<u32>,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self { items: Vec::new(), free: Vec::new() }
    }
}

impl<T> Pool<T> {
    #[cold]
    pub fn add(&mut self, item: T) -> u32 {
        self.items.push(item);
        self.items.len() as u32 - 1
    }

    #[inline]
    pub fn take(&mut self) -> u32
    where
        T: Default,
    {
        self.free.pop().unwrap_or_else(|| self.add(T::default()))
    }

    #[inline]
    pub fn free(&mut self, id: u32) {
        self.free.push(id);
    }

    /// Every slot, free or not.
    pub fn slots(&self) -> impl Iterator<Item = (u32, &T)> {
        (0..).zip(&self.items)
    }
}

/// Plain indexing would keep the id and the length in registers, just for its message.
const UNKNOWN: &str = "the id is one of this pool's";

impl<T> Index<u32> for Pool<T> {
    type Output = T;

    #[inline]
    fn index(&self, id: u32) -> &T {
        self.items.get(id as usize).expect(UNKNOWN)
    }
}

impl<T> IndexMut<u32> for Pool<T> {
    #[inline]
    fn index_mut(&mut self, id: u32) -> &mut T {
        self.items.get_mut(id as usize).expect(UNKNOWN)
    }
}
