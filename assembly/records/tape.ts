// Builds Variants from the tape on which `src/formats/variant/tape.ts` has spelled JavaScript values. The tape is trusted.
import { Primitive, TapeMark } from "../../src/formats/variant/encoding";
import { Buffer } from "../core/buffer";
import { VariantBuilder } from "../variant/builder";

export function variantsFromTape(scratch: usize, address: usize, at: usize, end: usize): void {
  const builder = changetype<VariantBuilder>(address);
  const keys = Buffer.create(scratch);
  while (at < end) {
    const mark = <i32>load<u8>(at++);
    const word = load<u32>(at);
    switch (mark) {
      case TapeMark.NewKey: {
        const key = builder.internKey(at + 4, word);
        keys.push<u32>(key);
        builder.keyId(key);
        at += 4 + word;
        continue;
      }
      case TapeMark.Key:
        builder.keyId(load<u32>(keys.start + (word << 2)));
        at += 4;
        continue;
      case TapeMark.Object:
        builder.beginObject();
        continue;
      case TapeMark.Array:
        builder.beginArray();
        continue;
      case TapeMark.EndObject:
        builder.endObject();
        break;
      case TapeMark.EndArray:
        builder.endArray();
        break;
      case TapeMark.Text:
        builder.addString(at + 4, word);
        at += 4 + word;
        break;
      case TapeMark.Binary:
        builder.addBinary(at + 4, word);
        at += 4 + word;
        break;
      case TapeMark.Number: {
        const bits = load<u64>(at);
        const value = load<f64>(at);
        // A safe integer, but for -0.
        if (abs(value) < 9007199254740992.0 && reinterpret<u64>(<f64>(<i64>value)) == bits) builder.addInt(<i64>value);
        else builder.addPrimitive(Primitive.Double, bits);
        at += 8;
        break;
      }
      case TapeMark.Instant:
        builder.addPrimitive(Primitive.TimestampUtc, <i64>load<f64>(at) * 1000);
        at += 8;
        break;
      case TapeMark.Wide:
        if (load<i64>(at, 8) == load<i64>(at) >> 63) builder.addInt(load<i64>(at));
        else builder.addDecimal(load<u64>(at), load<i64>(at, 8), 0);
        at += 16;
        break;
      default:
        builder.addPrimitive(mark, 0);
    }
    if (!builder.depth) builder.endRow();
  }
}
