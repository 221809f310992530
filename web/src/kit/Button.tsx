import type { ButtonHTMLAttributes } from "preact";
import { classes } from "./classes.ts";
import { Icon, type IconName } from "./Icon.tsx";

export interface ButtonProps extends Omit<ButtonHTMLAttributes<HTMLButtonElement>, "class" | "icon"> {
  kind?: "primary" | "quiet" | "danger";
  icon?: IconName;
  small?: boolean;
  class?: string;
}

export function Button({ kind, icon, small, class: extra, children, ...rest }: ButtonProps) {
  return (
    <button type="button" class={classes("button", kind, small && "small", extra)} {...rest}>
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

export function IconButton(
  { label, class: extra, ...rest }: ButtonProps & { icon: IconName; label: string },
) {
  return <Button kind="quiet" class={classes("square", extra)} aria-label={label} title={label} {...rest} />;
}
