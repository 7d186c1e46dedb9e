import { notSupported, VarietalError } from "../core/errors.js";
import type { MetadataCache } from "../formats/paimon/index.js";
import type { Stores } from "../storage/stores.js";
import type { Catalog } from "./catalog.js";
import { FilesystemCatalog } from "./filesystem-catalog.js";
import { RestCatalog } from "./rest/rest-catalog.js";
import { type CatalogProperties, resolveReferences } from "./secrets.js";
import { parseSettings, requireSetting, storageOptionsOf } from "./settings.js";

/**
 * Checks StarRocks' properties and reads the variables they refer to; it makes no request. `stores` comes from
 * `FileResolver.externalStores`, which is where `externalAccess` is enforced.
 */
export function createCatalog(properties: CatalogProperties, stores: Stores, cache: MetadataCache): Catalog {
  const settings = parseSettings(resolveReferences(properties, stores.environment));
  const type = requireSetting(settings, "type");
  if (type.toLowerCase() !== "paimon") {
    throw new VarietalError("UNSUPPORTED", `Catalogs of type ${type} are not supported`, {
      hint: 'Use "type" = "paimon".',
    });
  }
  const kind = requireSetting(settings, "paimon.catalog.type");
  if (kind.toLowerCase() === "rest") return new RestCatalog(settings, stores, cache);
  if (kind.toLowerCase() !== "filesystem") {
    throw notSupported(
      `The paimon.catalog.type ${kind}`,
      'Use "filesystem" on its warehouse, or "rest" (with "token.provider" = "dlf" for DLF).',
    );
  }
  const own = stores.with(storageOptionsOf(settings));
  const warehouse = own.resolve(requireSetting(settings, "warehouse", "paimon.catalog.warehouse"));
  return new FilesystemCatalog(warehouse, cache, own);
}
