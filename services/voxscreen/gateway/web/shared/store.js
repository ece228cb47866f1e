// Values that outlive the page. IndexedDB, because its transactions hold across tabs and reach the disk.

const DATABASE = "voxscreen";
const SHELVES = ["state", "outbox"];
/** @type {Promise<IDBDatabase> | undefined} */
let opening;

function open() {
  opening ??= new Promise((resolve, reject) => {
    const asking = indexedDB.open(DATABASE, 1);
    asking.onupgradeneeded = () => {
      for (const name of SHELVES) asking.result.createObjectStore(name);
    };
    asking.onsuccess = () => resolve(asking.result);
    asking.onerror = () => reject(asking.error);
  });
  return opening;
}

/**
 * @param {string} name
 * @param {IDBTransactionMode} mode
 * @param {(store: IDBObjectStore) => IDBRequest} work
 */
async function transact(name, mode, work) {
  async function attempt() {
    const connection = open();
    try {
      const transaction = (await connection).transaction(name, mode, { durability: "strict" });
      const asked = work(transaction.objectStore(name));
      return await new Promise((resolve, reject) => {
        transaction.oncomplete = () => resolve(asked.result);
        transaction.onabort = () => reject(transaction.error);
      });
    } catch (error) {
      if (opening === connection) opening = undefined;
      throw error;
    }
  }
  // An iPhone drops the connection of a page that has been in the background, and does not always say so.
  return attempt().catch(attempt);
}

/**
 * @template Value
 * @typedef {object} Shelf
 * @property {(key: string) => Promise<Value | undefined>} get
 * @property {() => Promise<Value[]>} all
 * @property {(key: string, value: Value) => Promise<unknown>} put
 * @property {(key: string) => Promise<unknown>} delete
 * @property {(key: string, change: (old?: Value) => Value | undefined) => Promise<Value | undefined>} swap
 *   Stores `change(old)` in one step, unless that is undefined, and resolves to the old value.
 */

/**
 * @template Value
 * @param {"state" | "outbox"} name
 * @returns {Shelf<Value>}
 */
export const shelf = (name) => ({
  get: (key) => transact(name, "readonly", (store) => store.get(key)),
  all: () => transact(name, "readonly", (store) => store.getAll()),
  put: (key, value) => transact(name, "readwrite", (store) => store.put(value, key)),
  delete: (key) => transact(name, "readwrite", (store) => store.delete(key)),
  swap: (key, change) =>
    transact(name, "readwrite", (store) => {
      const reading = store.get(key);
      reading.onsuccess = () => {
        const changed = change(reading.result);
        if (changed !== undefined) store.put(changed, key);
      };
      return reading;
    }),
});
