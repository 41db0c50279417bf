export { labelsOf } from "../labels.js";
