// Timers in due order and, where they tie, in the order set. As in Node, it is a heap of lists.
'use strict';

/**
 * @template Item
 * @typedef {{ due: number, items: Item[], next: number }} List
 */

/** @template {{ due: number }} Item */
class Agenda {
  /** @type {Map<number, List<Item>>} */
  #lists = new Map();
  /** @type {List<Item>[]} */
  #heap = [];

  /** @param {Item} item */
  add(item) {
    const { due } = item;
    const known = this.#lists.get(due);
    if (known) return void known.items.push(item);
    const list = { due, items: [item], next: 0 };
    this.#lists.set(due, list);
    const heap = this.#heap;
    let index = heap.length;
    for (; index > 0 && heap[(index - 1) >> 1].due > due; index = (index - 1) >> 1)
      heap[index] = heap[(index - 1) >> 1];
    heap[index] = list;
  }

  /** @returns {Item | undefined} */
  get first() {
    const list = this.#heap[0];
    return list?.items[list.next];
  }

  dropFirst() {
    const heap = this.#heap;
    if (++heap[0].next < heap[0].items.length) return;
    this.#lists.delete(heap[0].due);
    const last = /** @type {List<Item>} */ (heap.pop());
    if (heap.length === 0) return;
    let index = 0;
    for (let child = 1; child < heap.length; child = 2 * index + 1) {
      if (child + 1 < heap.length && heap[child + 1].due < heap[child].due) child += 1;
      if (heap[child].due >= last.due) break;
      heap[index] = heap[child];
      index = child;
    }
    heap[index] = last;
  }
}

module.exports = { Agenda };
