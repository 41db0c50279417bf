export type { Paging } from "../../handlers/queries/list.js";
export type { Filter } from "../../projections/filters.js";
