/** Whether each of some 64-bit integers is among the `span` that begin at `first`. `span` is below 2^63. */
export function allWithin(data: usize, count: u32, first: i64, span: i64): bool {
  const least = i64x2.splat(first), greatest = i64x2.splat(first + span - 1);
  const end = data + (count << 3);
  let signs = i64x2.splat(0);
  for (; data + 16 <= end; data += 16) {
    signs = v128.or(signs, v128.or(i64x2.sub(v128.load(data), least), i64x2.sub(greatest, v128.load(data))));
  }
  return !i64x2.bitmask(signs) && (data == end || <u64>(load<i64>(data) - first) < <u64>span);
}

/** As `allWithin`, but quick to say no: for blocks of ordered values, which mostly lie in one span. */
// @ts-ignore: decorator
@inline
export function isRunWithin(data: usize, count: u32, first: i64, span: i64): bool {
  return <u64>(load<i64>(data + ((count - 1) << 3)) - first) < <u64>span && allWithin(data, count, first, span);
}

/** How many words, of at least one, equal the first before one does not. */
export function leadingRun(data: usize, count: u32): u32 {
  const first = v128.load64_splat(data);
  let row: u32 = 0;
  for (let at = data; row + 4 <= count; row += 4, at += 32) {
    if (v128.any_true(v128.or(v128.xor(v128.load(at), first), v128.xor(v128.load(at, 16), first)))) break;
  }
  while (row < count && load<u64>(data + (row << 3)) == load<u64>(data)) row++;
  return row;
}
