import { render } from "preact";
import { signIn } from "./account/SignIn.tsx";
import { connect } from "./api/socket.ts";
import { startSaveModes } from "./save/start.tsx";
import { App } from "./shell/App.tsx";
import { followAddress } from "./shell/route.ts";

await signIn();
connect();
await startSaveModes();
followAddress();
render(<App />, document.body);
