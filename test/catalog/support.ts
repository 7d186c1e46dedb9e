import { type CatalogProperties, createCatalog } from "../../src/catalog/index.js";
import { MetadataCache } from "../../src/formats/paimon/index.js";
import { FileStorage } from "../../src/node/file-storage.js";
import { Stores } from "../../src/storage/stores.js";

export const reference = (variable: string) => `\${${variable}}`;

/** A catalog on its own, with no database around it. */
export function connect(properties: CatalogProperties, environment = {}) {
  const stores = new Stores({ files: new FileStorage(), environment }, { retries: 2 });
  return createCatalog(properties, stores, new MetadataCache());
}
