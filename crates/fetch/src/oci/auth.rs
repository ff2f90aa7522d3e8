//! Answering a registry's `WWW-Authenticate` challenge.

use std::collections::HashMap;

use serde::Deserialize;

use super::{Error, Login, MAX_DOCUMENT_BYTES, Repository};
use crate::{Credentials, Request};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Grant {
    token: Option<String>,
    access_token: Option<String>,
}

impl Repository {
    pub(super) async fn answer_challenge(&self, challenge: &str) -> Result<Credentials, Error> {
        let (scheme, parameters) = challenge.split_once(' ').unwrap_or((challenge, ""));
        match (scheme.to_ascii_lowercase().as_str(), &self.login) {
            ("basic" | "bearer", Some(Login::AccessToken(token))) => Ok(Credentials::Bearer(token.clone())),
            ("basic", login) => login.as_ref().and_then(Login::basic).ok_or_else(|| self.denied()),
            ("bearer", _) => self.fetch_token(&parse_parameters(parameters)).await.map(Credentials::Bearer),
            _ => Err(self.bad_answer("it asks for neither a password nor a token")),
        }
    }

    async fn fetch_token(&self, challenge: &HashMap<String, String>) -> Result<String, Error> {
        let realm = challenge.get("realm").ok_or_else(|| self.bad_answer("it names no token server"))?;
        let mut request = Request::new(realm)?.limit(MAX_DOCUMENT_BYTES);
        let realm = request.url.clone();
        if realm.scheme() != "https" && !self.plain_http {
            return Err(self.bad_answer("its token server is not encrypted"));
        }
        let own_scope = format!("repository:{}:pull", self.name);
        let mut fields = vec![("scope", challenge.get("scope").unwrap_or(&own_scope).as_str())];
        fields.extend(challenge.get("service").map(|service| ("service", service.as_str())));
        if let Some(Login::RefreshToken(token)) = &self.login {
            fields.extend([
                ("grant_type", "refresh_token"),
                ("client_id", "windlass"),
                ("refresh_token", token),
            ]);
            request = request.form(&fields);
        } else {
            request.url.query_pairs_mut().extend_pairs(fields);
        }
        if let Some(password) = self.login.as_ref().and_then(Login::basic) {
            request = request.credentials(&realm, password);
        }
        let answer = self.client.get(&request).await.map_err(|error| self.refusal(error))?;
        let grant: Grant = self.decode(&answer, "token")?;
        let token = [grant.access_token, grant.token].into_iter().flatten().find(|token| !token.is_empty());
        token.ok_or_else(|| self.bad_answer("its token server sent no token"))
    }
}

/// Reads `a=b,c="d,e"`.
fn parse_parameters(mut text: &str) -> HashMap<String, String> {
    let mut parameters = HashMap::new();
    while let Some((name, rest)) = text.split_once('=') {
        let (rest, end) = rest.strip_prefix('"').map_or((rest, ','), |quoted| (quoted, '"'));
        let (value, rest) = rest.split_once(end).unwrap_or((rest, ""));
        parameters.insert(name.trim_matches([',', ' ']).to_ascii_lowercase(), value.to_owned());
        text = rest;
    }
    parameters
}
