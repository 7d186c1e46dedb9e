export type Measure = (text: string) => number;

const BEYOND_ASCII = /[^ -~]/;
/** Characters that merge with a neighbour: marks, joiners, skin tones, flags, Hangul jamo and the Thai and Lao am. */
const JOINING = /[\p{M}\p{Cf}\p{Emoji_Modifier}\p{Regional_Indicator}\u1100-\u11ff\u0e33\u0eb3]/u;

/** Whether it is printable ASCII, which takes a column for each character and needs no escapes. */
export function isPlain(text: string): boolean {
  return !BEYOND_ASCII.test(text);
}

/**
 * Gives a function for the terminal columns that text without control characters takes. string-width needs 27 ms to load
 * and 15 µs a string, so it loads only when it is needed, and sees whole strings only where characters merge.
 */
export async function loadMeasure(): Promise<Measure> {
  const { default: stringWidth } = await import("string-width");
  const widths = new Map<string, number>();
  return (text) => {
    if (JOINING.test(text)) return stringWidth(text);
    let total = 0;
    for (const character of text) {
      if (!widths.has(character)) widths.set(character, stringWidth(character));
      total += widths.get(character) as number;
    }
    return total;
  };
}
