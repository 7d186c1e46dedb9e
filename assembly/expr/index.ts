export * from "./arithmetic";
export * from "./compare";
export * from "./convert";
export * from "./like";
export * from "./time";
export * from "./word-set";
