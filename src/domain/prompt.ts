export { END_OF_SHARED_PROMPT } from "./prompts/layout.js";
