//! Asks the user before a change: by a request of the server's in the legacy era, by a result in the modern one.

use std::time::Duration;

use rmcp::{ServiceError, model::*};
use serde::Deserialize;

use crate::{
    server::is_modern,
    tools::{Call, Stop, fail},
};

const TIME_TO_ANSWER: Duration = Duration::from_secs(120);

/// Succeeds only if the user says yes. `key` names the change, so that a yes to one cannot approve another.
pub async fn confirm(call: &Call<'_>, key: &str, message: String) -> Result<(), Stop> {
    let form = ElicitationSchema::builder()
        .required_bool_with("confirm", |field| field.title("Confirm").description("Whether to go ahead."))
        .build_unchecked();
    let question = ElicitRequestParams::FormElicitationParams { meta: None, message, requested_schema: form };
    // A capability that names no mode means forms.
    let elicitation = call.context.client_capabilities().and_then(|capabilities| capabilities.elicitation);
    let shows_forms = elicitation.is_some_and(|modes| modes.form.is_some() || modes.url.is_none());

    let answer = if is_modern(call.context) {
        ask_by_result(call, key, question, shows_forms).map_err(Stop::Protocol)?
    } else if shows_forms && call.handshake_done {
        match call.context.peer.create_elicitation_with_timeout(question, Some(TIME_TO_ANSWER)).await {
            Ok(answer) => answer,
            Err(ServiceError::Timeout { .. }) => return fail("timeout", "The user did not answer in time."),
            Err(_) => return fail("cannot_confirm", "The client failed to ask the user, so nothing was changed."),
        }
    } else {
        return fail("cannot_confirm", "This client cannot ask the user to confirm, so nothing was changed.");
    };
    if answer.action == ElicitationAction::Accept && choice(&answer) == Some(true) {
        Ok(())
    } else {
        fail("declined", "The user did not confirm, so nothing was changed.")
    }
}

/// The client repeats the call with the answer. Its arguments say everything, so there is no `requestState` to protect.
fn ask_by_result(
    call: &Call<'_>,
    key: &str,
    question: ElicitRequestParams,
    shows_forms: bool,
) -> Result<ElicitResult, Box<Result<CallToolResponse, ErrorData>>> {
    if !shows_forms {
        let forms = ElicitationCapability::new().with_form(FormElicitationCapability::default());
        let needed = ClientCapabilities::builder().enable_elicitation_with(forms).build();
        return Err(Err(ErrorData::missing_required_client_capability(needed)).into());
    }
    let Some(answer) = call.answers.get(key) else {
        let requests = [(key.into(), InputRequest::Elicitation(ElicitRequest::new(question)))];
        return Err(Ok(InputRequiredResult::from_input_requests(requests.into()).into()).into());
    };
    let fits_form = |answer: &ElicitResult| answer.action != ElicitationAction::Accept || choice(answer).is_some();
    let malformed = ErrorData::invalid_params(format!("inputResponses.{key} is not an answer to the form"), None);
    ElicitResult::deserialize(answer).ok().filter(fits_form).ok_or_else(|| Err(malformed).into())
}

fn choice(answer: &ElicitResult) -> Option<bool> {
    answer.content.as_ref()?["confirm"].as_bool()
}
