// The one allocator: segregated free lists of blocks that merge with their neighbours.
// Its state lies below address 1024, where no instance writes static data. Every function here but `followGrowth`
// expects HEAP_LOCK to be held.
import { COMMITTED_PAGES_ADDRESS } from "../../src/core/abi";

export const HEAP_LOCK: usize = 64;
const STATE: usize = 128;
/** Four lists for each power of two. */
const FREE_LISTS: usize = 256;
const LIST_COUNT: u32 = 128;
export const HEADER_BYTES: usize = 64;
const MIN_BLOCK_BYTES: usize = 128;
const MIN_GROWTH_PAGES: u32 = 64;

@unmanaged
export class Block {
  /** With the header. */
  size: usize;
  /** Size of the block just below, or 0. */
  sizeBelow: usize;
  /** Links of the free list or, while in use, of the owning arena's list. */
  next: usize;
  previous: usize;
  /** The owning arena; 0 while free. */
  owner: usize;
}

@unmanaged
class Heap {
  limit: usize;
  used: usize;
  maximumPages: u32;
  /** Where untouched memory starts, and the size of the block that ends there. */
  top: usize;
  sizeBelowTop: usize;
}

// @ts-ignore: decorator
@inline
export function blockAt(address: usize): Block {
  return changetype<Block>(address);
}

// @ts-ignore: decorator
@inline
function heap(): Heap {
  return changetype<Heap>(STATE);
}

export function heapInitialize(limit: usize, maximumPages: u32): void {
  heap().limit = limit;
  heap().maximumPages = maximumPages;
  heap().top = (__heap_base + 63) & ~63;
  store<u32>(COMMITTED_PAGES_ADDRESS, memory.size());
}

export function heapUsedBytes(): usize {
  return heap().used;
}

/** Call it before touching memory that another thread allocated: engines tell threads of growth only eventually. */
export function followGrowth(): void {
  if (atomic.load<u32>(COMMITTED_PAGES_ADDRESS) > <u32>memory.size()) memory.grow(0);
}

function listOf(size: usize): u32 {
  const magnitude = 31 - clz(<u32>size);
  return (magnitude << 2) | ((<u32>size >> (magnitude - 2)) & 3);
}

/** Puts a block first in the list whose head pointer is at `head`. */
export function linkBlock(head: usize, address: usize): void {
  const first = load<usize>(head);
  blockAt(address).next = first;
  blockAt(address).previous = 0;
  if (first) blockAt(first).previous = address;
  store<usize>(head, address);
}

export function unlinkBlock(head: usize, address: usize): void {
  const block = blockAt(address);
  if (block.previous) blockAt(block.previous).next = block.next;
  else store<usize>(head, block.next);
  if (block.next) blockAt(block.next).previous = block.previous;
}

// @ts-ignore: decorator
@inline
function freeListFor(size: usize): usize {
  return FREE_LISTS + (listOf(size) << 2);
}

function addFree(address: usize, size: usize): void {
  blockAt(address).size = size;
  blockAt(address).owner = 0;
  blockAt(address + size).sizeBelow = size;
  linkBlock(freeListFor(size), address);
}

function takeFree(size: usize): usize {
  for (let list = listOf(size); list < LIST_COUNT; list++) {
    const head = FREE_LISTS + (list << 2);
    let address = load<usize>(head);
    for (let tries = 0; address && tries < 8; tries++, address = blockAt(address).next) {
      const spare = blockAt(address).size - size;
      if (blockAt(address).size < size) continue;
      unlinkBlock(head, address);
      if (spare >= MIN_BLOCK_BYTES) {
        blockAt(address).size = size;
        blockAt(address + size).sizeBelow = size;
        addFree(address + size, spare);
      }
      return address;
    }
  }
  return 0;
}

function takeTop(size: usize): usize {
  const address = heap().top;
  const neededPages = <u32>((<u64>address + size + 0xffff + HEADER_BYTES) >> 16);
  const pages = load<u32>(COMMITTED_PAGES_ADDRESS);
  if (neededPages > pages) {
    if (neededPages > heap().maximumPages) return 0;
    // A small step, since an edge host may count pages that were never touched.
    const wanted = min(heap().maximumPages, neededPages + max(MIN_GROWTH_PAGES, pages >> 5));
    if (memory.grow(wanted - pages) < 0) return 0;
    atomic.store<u32>(COMMITTED_PAGES_ADDRESS, wanted);
  }
  blockAt(address).size = size;
  blockAt(address).sizeBelow = heap().sizeBelowTop;
  heap().top = address + size;
  heap().sizeBelowTop = size;
  return address;
}

/** Counts bytes against the limit, if they fit. */
export function heapCharge(size: usize): bool {
  if (<u64>heap().used + size > <u64>heap().limit) return false;
  heap().used += size;
  return true;
}

export function heapRefund(size: usize): void {
  heap().used -= size;
}

/** Whether an empty heap could hold `size` bytes. */
export function heapCouldHold(size: u64): bool {
  return size <= <u64>heap().limit;
}

/**
 * A block of at least `size` bytes, a multiple of 64 that counts the header; or 0. The caller sets its `owner`.
 * Only if it `maySpread` can the block lie at addresses beyond the limit.
 */
export function heapTake(size: usize, maySpread: bool): usize {
  if (!heapCharge(size)) return 0;
  let address = takeFree(size);
  if (!address && (maySpread || heapCouldHold(<u64>heap().top + size))) address = takeTop(size);
  heap().used += (address ? blockAt(address).size : 0) - size;
  return address;
}

export function heapGive(address: usize): void {
  let size = blockAt(address).size;
  heapRefund(size);
  const sizeBelow = blockAt(address).sizeBelow;
  if (sizeBelow && !blockAt(address - sizeBelow).owner) {
    address -= sizeBelow;
    size += sizeBelow;
    unlinkBlock(freeListFor(sizeBelow), address);
  }
  const above = address + size;
  if (above == heap().top) {
    heap().top = address;
    heap().sizeBelowTop = blockAt(address).sizeBelow;
    return;
  }
  if (!blockAt(above).owner) {
    size += blockAt(above).size;
    unlinkBlock(freeListFor(blockAt(above).size), above);
  }
  addFree(address, size);
}
