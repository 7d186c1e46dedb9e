import { notSupported } from "../core/errors.js";
import { BIGINT, INT, VARBINARY, VARCHAR } from "../core/types.js";
import { toText } from "../expr/coerce.js";
import { call, type Expr } from "../expr/expression.js";
import { integerOf } from "../expr/literals.js";
import { toBytes } from "./arguments.js";
import type { BindContext, Family } from "./definition.js";
import { byKernel, computing } from "./kernel-call.js";
import { scalar } from "./scalar.js";

function digest(name: string, input: Expr, { expand }: BindContext): Expr {
  return expand("lower(hex(bytes))", { bytes: call(name, VARBINARY, [toBytes(input)]) });
}

export const digests: Family = {
  title: "Hashes and codings",
  functions: [
    scalar(
      "uuid()",
      "A random UUID of version 4, for each row. Do not use it as a secret.",
      ["length(uuid())", 36],
      (_, { apply }) => call("uuid", VARCHAR, [apply("rand", []), apply("rand", [])]),
    ),
    scalar(
      "murmur_hash3_32(text, …)",
      "MurmurHash3 as an INT, with StarRocks' seed. Each argument's hash is the seed of the next.",
      ["murmur_hash3_32('hello', 'world')", 984713481],
      (texts) => call("murmur3", INT, texts.map(toBytes)),
    ),
    scalar(
      "xx_hash64(text, …)",
      "XXH64 as a BIGINT. The first seed is 0, and each argument's hash is the seed of the next.",
      ["xx_hash64('hello', 'world')", 8004569595807101537n],
      (texts) => call("xx_hash64", BIGINT, texts.map(toBytes)),
    ),
    scalar("to_base64(text)", "Its bytes in base 64.", ["to_base64('é!?')", "w6khPw=="], ([text]) =>
      call("to_base64", VARCHAR, [toBytes(text)]),
    ),
    scalar(
      "from_base64(text)",
      "The text that it spells in base 64. NULL if that is malformed, or no UTF-8.",
      ["from_base64('w6khPw==')", "é!?"],
      ([text]) => call("from_base64", VARCHAR, [toText(text)]),
    ),
    scalar("md5(text)", "The MD5 digest, in hexadecimal.", ["left(md5('abc'), 8)", "90015098"], ([text], context) =>
      digest("md5", text, context),
    ),
    scalar(
      "sha2(text, bits)",
      "The SHA-256 digest, in hexadecimal. `bits` must be 256.",
      ["left(sha2('abc', 256), 8)", "ba7816bf"],
      ([text, bits], context) => {
        if (integerOf(bits) !== 256n) throw notSupported("sha2 with other than 256 bits");
        return digest("sha256", text, context);
      },
    ),
  ],
  implementations: {
    uuid: byKernel("randomUuids"),
    murmur3: byKernel("murmurHashes"),
    xx_hash64: byKernel("xxHashes"),
    to_base64: byKernel("base64Encode"),
    from_base64: byKernel("base64Decode"),
    md5: computing(({ kernels }, address) => kernels.digests(address, false)),
    sha256: computing(({ kernels }, address) => kernels.digests(address, true)),
  },
};
