import { describe, expect, it } from "vitest";
import { redactProperties, storableProperties } from "../../src/catalog/index.js";
import { parseSettings, storageOptionsOf } from "../../src/catalog/settings.js";
import { filesystem } from "../lake/support.js";
import { connect, reference } from "./support.js";

describe("catalog properties", () => {
  const properties = {
    "token.provider": "dlf",
    "dlf.token-path": "/run/token",
    "dlf.access-key-id": reference("env:ID"),
    token: "hush",
    "header.X-Auth": "hush",
    "paimon.option.fs.oss.securityToken": "hush",
    "aws.s3.secret_key": "hush",
    "fs.azure.sas.container": "hush",
    "jdbc.pwd": "hush",
    uri: " https://host.test/?sig=hush",
    "aws.s3.endpoint": "me:hush@host.test:9000",
    "paimon.catalog.warehouse": "https://me:hush@host.test/w?sig=hush",
  };

  it("are shown and stored without secrets", () => {
    const { properties: stored, variables } = storableProperties("lake", properties);
    for (const safe of [redactProperties(properties), stored]) {
      expect(JSON.stringify(safe)).not.toContain("hush");
      expect(Object.entries(safe).slice(0, 3)).toEqual(Object.entries(properties).slice(0, 3));
    }
    expect(variables.size).toBe(8);
    expect(stored["aws.s3.secret_key"]).toBe(reference("VARIETAL_LAKE_AWS_S3_SECRET_KEY"));
    expect(variables.get("token")).toBe("VARIETAL_LAKE_TOKEN");
  });

  it("cannot put a variable where an error would show it", () => {
    expect(() => connect(filesystem(reference("HIDDEN")), { HIDDEN: "hush" })).toThrow(
      /cannot be read from the environment/,
    );
  });

  it("map to storage options", () => {
    const given = {
      "aws.s3.endpoint": "store.test:9000",
      "aws.s3.enable_ssl": "false",
      "paimon.option.s3.path.style.access": "true",
    };
    expect(storageOptionsOf(parseSettings(given))).toEqual({ endpoint: "http://store.test:9000", pathStyle: true });
  });

  it.each([
    [{ type: "hive" }, /type hive/],
    [{ "paimon.catalog.type": "hive" }, /paimon.catalog.type hive/],
    [{ "paimon.catalog.warehouse": " " }, /needs the property paimon.catalog.warehouse/],
    [{ "paimon.catalog.type": "rest" }, /needs the property uri/],
    [{ "aws.s3.use_instance_profile": "true" }, /use_instance_profile is not supported/],
  ])("are refused by name: %o", (more, reason) => expect(() => connect(filesystem("w", more))).toThrow(reason));
});
