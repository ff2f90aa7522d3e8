//! Signature Version 4.

use aws_lc_rs::hmac;
use jiff::Timestamp;
use sha2::{Digest, Sha256};

use super::Keys;
use crate::{Request, percent_encode};

impl Keys {
    /// Signs a finished request, whose path is already encoded as the service expects.
    pub fn sign(&self, request: Request, service: &str, region: &str) -> Request {
        self.sign_at(Timestamp::now(), request, service, region)
    }

    fn sign_at(&self, now: Timestamp, request: Request, service: &str, region: &str) -> Request {
        let time = now.strftime("%Y%m%dT%H%M%SZ").to_string();
        let content = hex::encode(Sha256::digest(request.body.as_deref().unwrap_or_default()));
        let mut request = request.header("x-amz-date", &time).header("x-amz-content-sha256", &content);
        if let Some(token) = self.session_token.as_ref().filter(|token| !token.is_empty()) {
            request = request.header("x-amz-security-token", token);
        }

        let url = &request.url;
        let mut headers = request.headers.clone();
        let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
        headers.push(("host".into(), format!("{}{port}", url.host_str().unwrap_or_default())));
        headers.sort();
        let names = headers.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(";");
        let headers: String =
            headers.iter().map(|(name, value)| format!("{name}:{}\n", value.trim())).collect();
        let mut query: Vec<_> =
            url.query_pairs().map(|(name, value)| [percent_encode(&name), percent_encode(&value)]).collect();
        query.sort();
        let query = query.iter().map(|field| field.join("=")).collect::<Vec<_>>().join("&");
        let canonical = [request.method.as_str(), url.path(), &query, &headers, &names, &content].join("\n");

        let steps = [&time[..8], region, service, "aws4_request"];
        let scope = steps.join("/");
        let statement =
            format!("AWS4-HMAC-SHA256\n{time}\n{scope}\n{}", hex::encode(Sha256::digest(canonical)));
        let secret = format!("AWS4{}", self.secret_access_key).into_bytes();
        let signature = steps.into_iter().chain([statement.as_str()]).fold(secret, |key, text| {
            hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), text.as_bytes()).as_ref().to_vec()
        });
        let (id, signature) = (&self.access_key_id, hex::encode(signature));
        request.header(
            "authorization",
            format!("AWS4-HMAC-SHA256 Credential={id}/{scope}, SignedHeaders={names}, Signature={signature}"),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signature_equals_botocores() {
        let keys = Keys {
            access_key_id: "id".into(),
            secret_access_key: "secret".into(),
            session_token: Some("t".into()),
        };
        let request = Request::new("http://127.0.0.1:9000/bucket/a%20b%2B.zip").unwrap();
        let request = request.query("versionId", "x/y z").query("list-type", "2");
        let signed = keys.sign_at("2026-01-02T03:04:05Z".parse().unwrap(), request, "s3", "eu-west-1");
        assert_eq!(
            signed.headers.last().unwrap().1,
            "AWS4-HMAC-SHA256 Credential=id/20260102/eu-west-1/s3/aws4_request, \
             SignedHeaders=host;x-amz-content-sha256;x-amz-date;x-amz-security-token, \
             Signature=6725b711780eb94010dff0ec35c4e1dbf9377111b381ea044773e6bb1ef238c1"
        );
    }
}
