import type { VNode } from "preact";
import { shown } from "../text/plain.js";

/** A choice among the council's options, so that none can be mistyped, or free text where it had none. */
export function AnswerField(props: {
  label: string;
  options: readonly string[] | null;
  value: string;
  set(value: string): void;
}): VNode {
  const { label, options, value } = props;
  const onInput = ({ target }: Event): void => props.set((target as HTMLInputElement).value);
  return options ? (
    <label>
      {label}
      <select value={value} onInput={onInput}>
        <option value="">Choose an option</option>
        {options.map((option) => (
          <option key={option} value={option}>
            {shown(option)}
          </option>
        ))}
      </select>
    </label>
  ) : (
    <label>
      {label}
      <input autocomplete="off" value={value} onInput={onInput} />
    </label>
  );
}
