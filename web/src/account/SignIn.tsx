import { useSignal } from "@preact/signals";
import { render } from "preact";
import { api, got, READ_ONLY } from "../api/client.ts";
import type { Schema } from "../api/types.ts";
import { TextField } from "../kit/Field.tsx";
import { Form } from "../kit/Form.tsx";
import { followSession, readSession, session } from "./session.ts";

/** Resolves once the server knows who is here, which is at once if it has no accounts. */
export async function signIn() {
  const found = await readSession();
  session.value = found.signed_in
    ? found
    : await new Promise((done) => render(<SignIn done={done} />, document.body));
  followSession();
}

function SignIn({ done }: { done: (session: Schema["Session"]) => void }) {
  const token = useSignal("");
  const submit = async () =>
    done(await got(api.POST("/api/session", { body: { token: token.value }, ...READ_ONLY })));
  return (
    <main class="gate stack">
      <h1>Sign in to Hitherto</h1>
      <Form submit="Sign in" onSubmit={submit}>
        <TextField
          label="Token"
          type="password"
          hint="Paste the token that you got from whoever runs this server."
          value={token.value}
          onValue={(text) => token.value = text}
          required
          autofocus
        />
      </Form>
    </main>
  );
}
