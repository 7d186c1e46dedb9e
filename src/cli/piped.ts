import { VarietalError } from "../core/errors.js";

/** The text of standard input. Bytes that are not UTF-8 fail, since a script would store them as U+FFFD. */
export async function* pipedText(input: AsyncIterable<Uint8Array>): AsyncIterable<string> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  const decode = (bytes?: Uint8Array): string => {
    try {
      return decoder.decode(bytes, { stream: bytes !== undefined });
    } catch (cause) {
      throw new VarietalError("BAD_TEXT", "Standard input is not UTF-8", { cause, hint: "Convert it, as with iconv." });
    }
  };
  for await (const bytes of input) yield decode(bytes);
  yield decode();
}
