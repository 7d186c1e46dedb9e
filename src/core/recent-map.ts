/** A map that forgets its least recently used entries once their weights pass a capacity. */
export class RecentMap<Key, Value> {
  readonly #entries = new Map<Key, { readonly value: Value; readonly weight: number }>();
  #weight = 0;

  constructor(readonly capacity: number) {}

  get(key: Key): Value | undefined {
    const entry = this.#entries.get(key);
    if (!entry) return undefined;
    // Order matters only once something may be forgotten.
    if (this.#weight > this.capacity / 2 && this.#entries.delete(key)) this.#entries.set(key, entry);
    return entry.value;
  }

  set(key: Key, value: Value, weight = 1): Value {
    this.delete(key);
    this.#entries.set(key, { value, weight });
    this.#weight += weight;
    for (const oldest of this.#entries.keys()) {
      if (this.#weight <= this.capacity || oldest === key) break;
      this.delete(oldest);
    }
    return value;
  }

  delete(key: Key): void {
    this.#weight -= this.#entries.get(key)?.weight ?? 0;
    this.#entries.delete(key);
  }
}
