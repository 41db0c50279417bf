export { decide } from "../../src/domain/decide.js";
export { next } from "../../src/domain/next.js";
export { noThread } from "../../src/domain/thread.js";
export { recordOf } from "../../src/projections/record.js";
